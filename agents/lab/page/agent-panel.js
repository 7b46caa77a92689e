// Choosing the agents, and their settings.

/** @import { Ask, Setup } from "./types.js" */

import { badge, byId, make } from "./dom.js";
import { Fields } from "./fields.js";

export class AgentPanel {
  /** @type {AgentForm[]} */
  #forms = [];
  #ask;

  /** @param {Ask} ask */
  constructor(ask) {
    this.#ask = ask;
    byId("compare").addEventListener("click", () => ask({ do: "compare", on: true }));
  }

  /** @param {Setup} setup */
  show(setup) {
    for (const form of this.#forms.splice(setup.forms.length)) form.element.remove();
    setup.forms.forEach((_, side) => {
      this.#forms[side] ??= new AgentForm(this.#ask, side, setup.agents);
      this.#forms[side].show(setup.forms[side], setup.forms.length > 1);
    });
  }
}

class AgentForm {
  /** @param {Ask} ask @param {number} side @param {Setup["agents"]} agents */
  constructor(ask, side, agents) {
    this.choice = make("select", { "aria-label": `Agent ${"AB"[side]}` });
    for (const family of new Set(agents.map((agent) => agent.family))) {
      const members = agents.filter((agent) => agent.family === family);
      const options = members.map(({ name, title }) => new Option(title, name));
      this.choice.append(make("optgroup", { label: family }, ...options));
    }
    this.choice.addEventListener("change", () =>
      ask({ do: "agent", side, name: this.choice.value }),
    );

    const fields = () =>
      new Fields(make("div", { class: "fields" }), (name, text) =>
        ask({ do: "setting", side, name, text }, true),
      );
    this.main = fields();
    this.more = fields();
    this.fold = make("details", {}, make("summary", {}, "More settings"), this.more.box);
    const remove = make(
      "button",
      {
        type: "button",
        class: "quiet icon",
        "aria-label": "Stop comparing",
        title: "Stop comparing",
      },
      "×",
    );
    remove.addEventListener("click", () => ask({ do: "compare", on: false }));
    const heading = make(
      "div",
      { class: "agent-name" },
      badge(side),
      this.choice,
      side ? remove : "",
    );
    this.element = make("div", { class: "agent" }, heading, this.main.box, this.fold);
    byId("agents").append(this.element);
  }

  /** @param {Setup["forms"][number]} form @param {boolean} comparing */
  show({ agent, fields }, comparing) {
    // Two agents have room for one row of settings each.
    const main = fields.slice(0, comparing ? 2 : 4);
    const more = fields.slice(main.length);
    this.choice.value = agent;
    this.main.show(main);
    this.more.show(more);
    this.fold.hidden = more.length === 0;
  }
}
