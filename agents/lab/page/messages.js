// What the page has to tell the user: a notice, an error, that it is busy, or that it is cut off.

import { byId, write } from "./dom.js";
import { sentence } from "./wording.js";

const NOTICE_MILLISECONDS = 7000;
const WAITS = /** @type {const} */ ([
  [400, "Working…"],
  [1200, "Working… An agent compiles on its first use."],
]);

const box = byId("message");
let fading = 0;

byId("dismiss").addEventListener("click", clearMessage);
byId("reconnect").addEventListener("click", () =>
  fetch(".").then(
    () => location.reload(),
    () => write(byId("reconnect"), "Still stopped. Try again"),
  ),
);

export function clearMessage() {
  box.hidden = true;
}

/** An error stays until the user does something else. @param {string} text */
export function say(text, isError = false) {
  clearTimeout(fading);
  box.hidden = false;
  box.classList.toggle("error", isError);
  write(byId("message-text"), sentence(text));
  if (!isError) fading = setTimeout(clearMessage, NOTICE_MILLISECONDS);
}

/** @template Result @param {Promise<Result>} work */
export async function sayingIfSlow(work) {
  const timers = WAITS.map(([delay, text]) => setTimeout(() => write(byId("busy"), text), delay));
  const result = await work;
  timers.forEach(clearTimeout);
  write(byId("busy"), "");
  return result;
}

/** @param {boolean} usable */
export function setUsable(usable) {
  for (const part of document.querySelectorAll("main, #world, #link, #command, #save")) {
    part.toggleAttribute("inert", !usable);
  }
}

/** @param {string} reason */
export function sayGone(reason) {
  setUsable(false);
  byId("busy").hidden = true;
  byId("gone").hidden = false;
  write(byId("gone-text"), reason);
}
