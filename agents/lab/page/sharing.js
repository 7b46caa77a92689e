// The link, the train command and saving. Each shows what it made, ready to copy.

/** @import { Ask, Handout } from "./types.js" */

import { badge, byId, make, write } from "./dom.js";
import { download } from "./files.js";

const dialog = byId("dialog", HTMLDialogElement);

/** @param {Ask} ask @param {() => void} pause */
export function startSharing(ask, pause) {
  byId("dialog-close").addEventListener("click", () => dialog.close());
  byId("link").addEventListener("click", async () => {
    const [link] = (await ask({ do: "link" })).handouts ?? [];
    if (!link) return;
    present("Link to this lab", [{ ...link, text: `${location.origin}/#${link.text}` }]);
    dialog.querySelector("button")?.click();
  });
  for (const [id, title] of [
    ["command", "Train command"],
    ["save", "Saved"],
  ]) {
    byId(id).addEventListener("click", async () => {
      pause();
      const { handouts } = await ask({ do: id });
      if (handouts) present(title, handouts);
    });
  }
}

/** @param {string} title @param {Handout[]} handouts */
function present(title, handouts) {
  write(byId("dialog-title"), title);
  const parts = handouts.flatMap((handout, side) => [
    make("p", {}, handouts[1] ? badge(side) : "", ` ${handout.note}`),
    ...(handout.text ? copyable(title, handout) : []),
  ]);
  byId("dialog-body").replaceChildren(...parts);
  dialog.showModal();
}

/** @param {string} title @param {Handout} handout */
function copyable(title, handout) {
  const text = make("textarea", { readonly: "", rows: "3", "aria-label": title }, handout.text);
  const copy = make("button", { type: "button", class: "primary", autofocus: "" }, "Copy");
  copy.addEventListener("click", () =>
    navigator.clipboard.writeText(handout.text).then(
      () => write(copy, "Copied"),
      () => text.select(), // The browser has refused, so the copying is left to the user.
    ),
  );
  const file = make("button", { type: "button" }, `Download ${handout.file_name}`);
  file.addEventListener("click", () => download(handout));
  return [text, make("div", {}, copy, handout.file_text ? file : "")];
}
