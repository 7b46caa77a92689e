// What a tab remembers across a reload: its name on the server, and how the page was set.
// It is stored only while the page is away, because a duplicated tab gets a copy of the storage.

/** @typedef {{ tab?: string, playing?: boolean }} Memory */

const KEY = "lab";

function controls() {
  const kept = "[type=radio], [type=checkbox], #speed, #arrows, #reward";
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(kept)]);
}

/** Sets the controls as they were. @returns {Memory} */
export function recall() {
  const { states = [], ...memory } = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  for (const [at, control] of controls().entries()) {
    if (control.type === "radio" || control.type === "checkbox")
      control.checked = states[at]?.checked ?? control.checked;
    else control.value = states[at]?.value ?? control.value;
  }
  return memory;
}

/** @param {() => Memory} memory */
export function keepAcrossReload(memory) {
  sessionStorage.removeItem(KEY);
  addEventListener("pagehide", () => {
    const states = controls().map(({ value, checked }) => ({ value, checked }));
    sessionStorage.setItem(KEY, JSON.stringify({ ...memory(), states }));
  });
  // A page that the Back button brings out of the browser's cache has lost its connection.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
