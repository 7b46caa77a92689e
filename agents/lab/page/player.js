// Play, pause, single steps and the timeline.

/** @import { Ask, Frame, Progress } from "./types.js" */

import { byId, write } from "./dom.js";
import { count } from "./wording.js";

// For each notch of the slider, how many in a second. A sweep does far more than a step.
const SPEEDS = {
  step: [1, 3, 8, 25, 60, 200, 1000, 10_000, 100_000, Infinity],
  sweep: [0.25, 0.5, 1, 1.5, 2, 3, 10, 100, 1000, Infinity],
};
const READABLE_SPEED = 8; // Any faster, and an equation would only flicker.
const FRAME_SECONDS = 1 / 60;
const LONGEST_WAIT_SECONDS = 1; // A hidden tab's timers run this seldom.

export class Player {
  #speed = byId("speed", HTMLInputElement);
  #timeline = byId("timeline", HTMLInputElement);
  /** @type {Progress | undefined} */
  #progress;
  /** @type {symbol | undefined} Stands for one spell of playing, so that a pause ends it for good. */
  #spell;
  #seeking = false;
  #ask;

  /** @param {Ask} ask */
  constructor(ask) {
    this.#ask = ask;
    byId("play").addEventListener("click", () => this.#toggle());
    for (const move of ["back", "step", "update", "episode", "restart"]) {
      byId(move).addEventListener("click", () => {
        this.stop();
        ask({ do: move });
      });
    }
    this.#speed.addEventListener("input", () => this.#showControls());
    this.#timeline.addEventListener("input", () => this.#seek());
    addEventListener("keydown", (event) => {
      const button = { " ": "play", ArrowRight: "step", ArrowLeft: "back" }[event.key];
      const owner = event.key === " " ? "button, summary" : "dialog";
      const target = /** @type {Element} */ (event.target);
      if (!button || event.altKey || event.metaKey || event.ctrlKey) return;
      if (target.closest(`input, select, canvas, dialog, ${owner}`)) return;
      event.preventDefault();
      byId(button).click();
    });
  }

  get playing() {
    return this.#spell !== undefined;
  }

  /** @param {Frame} frame */
  show({ progress, sides }) {
    const { unit, position, earliest, latest, episode, episodes, finished } = progress;
    this.#progress = progress;
    const stuck = sides.some((side) => !side.values);
    if (finished || sides.some((side) => side.problem)) this.stop();
    for (const id of ["play", "step", "update", "episode"]) {
      const isOver = finished && (id !== "play" || !episodes);
      const isForLearners = id === "update" || id === "episode";
      byId(id, HTMLButtonElement).disabled = stuck || isOver || (isForLearners && unit === "sweep");
    }
    byId("back", HTMLButtonElement).disabled = position <= earliest;
    write(byId("step"), unit === "step" ? "Step" : "Sweep");

    const done = episodes ? ` · ${count(episode)} of ${count(episodes)} episodes` : "";
    const text = `${unit} ${count(position)}${done}${finished ? " · finished" : ""}`;
    write(byId("progress"), text);
    Object.assign(this.#timeline, { min: earliest, max: latest, ariaValueText: text });
    if (!this.#seeking) this.#timeline.valueAsNumber = position;
    this.#showControls();
  }

  stop() {
    this.#spell = undefined;
    this.#showControls();
  }

  async play() {
    const spell = Symbol();
    this.#spell = spell;
    this.#showControls();
    let [owed, last] = [1, performance.now()];
    while (this.#spell === spell) {
      const [speed, began] = [this.#perSecond(), performance.now()];
      const waited = Math.min((began - last) / 1000, LONGEST_WAIT_SECONDS);
      owed += speed === Infinity ? 0 : speed * waited;
      last = began;
      if (owed >= 1 || speed === Infinity) {
        const steps = speed === Infinity ? null : Math.floor(owed);
        owed %= 1;
        const reply = await this.#ask(
          speed <= READABLE_SPEED ? { do: "step" } : { do: "play", steps },
        );
        if (reply.error) this.stop();
      }
      const rest = began + 1000 * FRAME_SECONDS - performance.now();
      if (rest > 0) await new Promise((wake) => setTimeout(wake, rest));
    }
  }

  async #toggle() {
    if (this.playing) {
      this.stop();
      await this.#ask({ do: "pause" });
    } else if (!this.#progress?.finished || !(await this.#ask({ do: "go_on" })).error) {
      await this.play();
    }
  }

  /** While the slider is dragged, only its newest place is asked for. */
  async #seek() {
    if (this.#seeking) return;
    this.stop();
    this.#seeking = true;
    for (let position = -1; position !== this.#timeline.valueAsNumber; ) {
      position = this.#timeline.valueAsNumber;
      await this.#ask({ do: "seek", position });
    }
    this.#seeking = false;
  }

  #perSecond() {
    return SPEEDS[this.#progress?.unit ?? "step"][this.#speed.valueAsNumber];
  }

  #showControls() {
    const speed = this.#perSecond();
    const unit = `${this.#progress?.unit ?? "step"}${speed === 1 ? "" : "s"}`;
    const text = speed === Infinity ? "flat out" : `${count(speed)} ${unit}/s`;
    write(byId("speed-text"), text);
    this.#speed.ariaValueText = text;
    const canGoOn = this.#progress?.finished && this.#progress.episodes;
    write(byId("play-text"), this.playing ? "Pause" : canGoOn ? "Go on" : "Play");
    byId("transport").classList.toggle("playing", this.playing);
  }
}
