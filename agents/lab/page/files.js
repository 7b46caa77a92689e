// Files that the user opens, drops or downloads.

/** @import { Handout } from "./types.js" */

import { byId, make } from "./dom.js";

/** @param {(file: File) => void} receive */
export function listenForFiles(receive) {
  const picker = byId("file", HTMLInputElement);
  byId("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files?.[0]) receive(picker.files[0]);
    picker.value = ""; // So that the same file can be opened again.
  });
  for (const name of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", name === "dragover");
      if (name === "drop") receive(event.dataTransfer.files[0]);
    });
  }
}

/** @param {File} file */
export async function asBase64(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {Handout} handout */
export function download({ file_name, file_text }) {
  const href = URL.createObjectURL(new Blob([file_text], { type: "application/octet-stream" }));
  make("a", { href, download: file_name }).click();
  URL.revokeObjectURL(href);
}
