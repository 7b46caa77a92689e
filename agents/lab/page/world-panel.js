// Choosing, making, opening and downloading a world, and its rules.

/** @import { Ask, Setup } from "./types.js" */

import { byId } from "./dom.js";
import { Fields } from "./fields.js";
import { asBase64, download, listenForFiles } from "./files.js";
import { say } from "./messages.js";

/** @type {Record<string, string>} */
const GENERATOR_TITLES = {
  dfs: "Long corridors (dfs)",
  wilson: "Many branches (wilson)",
  empty: "Empty, to draw on",
};

export class WorldPanel {
  #choice = byId("world", HTMLSelectElement);
  #maxFileBytes = 0;
  #rules;
  #ask;

  /** @param {Ask} ask */
  constructor(ask) {
    this.#ask = ask;
    this.#rules = new Fields(byId("rules"), (name, text) => ask({ do: "rule", name, text }, true));
    this.#choice.addEventListener("change", () => ask({ do: "pick", name: this.#choice.value }));
    const form = byId("generate", HTMLFormElement);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const { kind, rows, columns, seed, loops } = Object.fromEntries(new FormData(form));
      const name = `${kind}:${rows}x${columns},seed=${seed}${Number(loops) ? `,loops=${loops}` : ""}`;
      ask(
        kind === "empty" ? { do: "empty", rows: +rows, columns: +columns } : { do: "pick", name },
      );
    });
    byId("download").addEventListener("click", async () => {
      (await ask({ do: "download" })).handouts?.forEach(download);
    });
    listenForFiles((file) => this.#open(file));
  }

  /** @param {Setup} setup */
  show({ world, worlds, world_name, generators, max_file_bytes }) {
    this.#maxFileBytes = max_file_bytes;
    this.#rules.show(world.rules);
    const options = worlds.map((name) => new Option(name));
    if (!worlds.includes(world_name)) {
      options.unshift(Object.assign(new Option(world_name), { disabled: true }));
    }
    this.#choice.replaceChildren(...options);
    this.#choice.value = world_name;
    const kinds = byId("generator", HTMLSelectElement);
    if (kinds.length === 0) {
      kinds.append(
        ...[...generators, "empty"].map((name) => new Option(GENERATOR_TITLES[name] ?? name, name)),
      );
    }
  }

  /** @param {File} file */
  async #open(file) {
    if (file.size > this.#maxFileBytes) {
      return say(
        `The file is too large: the lab's limit is ${this.#maxFileBytes / 2 ** 20} MiB.`,
        true,
      );
    }
    const data = await asBase64(file).catch(() => null); // A folder can be dropped, too.
    if (data === null) return say(`The browser could not read ${file.name}.`, true);
    const legend = byId("file-legend", HTMLInputElement).value;
    await this.#ask({ do: "file", name: file.name, data, legend });
  }
}
