// A group of labelled settings. The server checks each value, and its reason is shown in place.

/** @import { Field, Reply } from "./types.js" */

import { make, write } from "./dom.js";
import { sentence } from "./wording.js";

export class Fields {
  /** The help of the field in focus, or why its value was refused. */
  #note = make("p", { class: "help wide", role: "status", hidden: "" });
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  #inputs = new Map();
  #submit;

  /** @param {HTMLElement} box @param {(name: string, text: string) => Promise<Reply>} submit */
  constructor(box, submit) {
    this.box = box;
    this.#submit = submit;
  }

  /** Inputs are kept where they can be, so that the focus stays. @param {Field[]} fields */
  show(fields) {
    const shape = JSON.stringify(fields.map(({ name, help, choices }) => [name, help, choices]));
    if (this.box.dataset.shape !== shape) {
      this.box.dataset.shape = shape;
      this.#note.hidden = true;
      this.box.replaceChildren(...fields.map((field) => this.#labelled(field)), this.#note);
    }
    for (const { name, help, text, given } of fields) {
      const input = this.#inputs.get(name);
      if (!input) continue;
      const hasFocus = input === document.activeElement;
      if (input.ariaInvalid === "true" && !hasFocus) {
        input.ariaInvalid = "false";
        this.#note.hidden = true;
      }
      if (input instanceof HTMLSelectElement) input.value = text;
      else {
        // The user may already be typing in the next field.
        const isTyping = hasFocus && input.value !== input.defaultValue;
        // A default that is no number, such as a falling ε, is told only by the help.
        input.placeholder = (!given && text) || /\(default: (.*)\)$/.exec(help)?.[1] || "default";
        input.defaultValue = given ? text : "";
        if (!isTyping) input.value = input.defaultValue;
      }
    }
  }

  /** @param {Field} field */
  #labelled({ name, label, help, choices }) {
    const input = choices.length
      ? make("select", { name }, ...choices.map((choice) => new Option(choice)))
      : make("input", { name, type: "text", autocomplete: "off", spellcheck: "false" });
    const element = make("label", { title: sentence(help) }, label, input);
    /** @param {string} text @param {string} kind */
    const note = (text, kind) => {
      Object.assign(this.#note, { hidden: false, className: `${kind} wide` });
      write(this.#note, sentence(text));
    };
    input.addEventListener("focus", () => {
      if (!this.box.querySelector("[aria-invalid=true]")) note(help, "help");
    });
    input.addEventListener("change", async () => {
      const { error } = await this.#submit(name, input.value);
      input.ariaInvalid = `${Boolean(error)}`;
      note(error ?? help, error ? "refusal" : "help");
    });
    this.#inputs.set(name, input);
    return element;
  }
}
