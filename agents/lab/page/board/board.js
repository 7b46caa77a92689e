// One agent's picture of the world.

/** @import { Ask, Look, Side, World } from "../types.js" */

import { badge, byId, freshPen, make, write } from "../dom.js";
import { colour } from "../theme.js";

import { fillCard, placeCard } from "./cell-card.js";
import { Grid } from "./grid.js";
import { Hand } from "./hand.js";
import { paintFloor, paintPolicy, paintTraces, paintWalker } from "./paint-run.js";
import { paintCells, paintLeaps, paintWalls } from "./paint-world.js";
import { tool } from "./tools.js";

const KEYS =
  "Arrow keys move, Enter uses the tool, and Shift with an arrow builds or removes a wall.";

export class Board {
  #canvas = make("canvas", {
    tabindex: "0",
    role: "application",
    "aria-label": `The maze. ${KEYS}`,
  });
  #room = make("div", { class: "room" }, this.#canvas);
  #title = make("span");

  #card = make("div", { class: "cell-card", role: "status", hidden: "" });
  #element;
  #side;
  #hand;

  /** @param {number} side @param {Ask} ask @param {() => void} redraw */
  constructor(side, ask, redraw) {
    this.#side = side;
    this.#hand = new Hand(this.#canvas, ask, redraw);
    const heading = make("h2", {}, badge(side), this.#title);
    this.#element = make("div", { class: "board" }, heading, this.#room, this.#card);
    byId("boards").append(this.#element);
    new ResizeObserver(redraw).observe(this.#room);
    this.#canvas.addEventListener("keyup", () => write(byId("hint-text"), KEYS));
  }

  remove() {
    this.#element.remove();
  }

  /** @param {World} world @param {string} title @param {Side} side @param {Look} look */
  show(world, title, side, look) {
    write(this.#title, title);

    const grid = new Grid(world, this.#room.clientWidth, this.#room.clientHeight);
    Object.assign(this.#canvas.style, { width: `${grid.width}px`, height: `${grid.height}px` });
    const pen = freshPen(this.#canvas, grid.width, grid.height);
    const shade = colour(`side-${this.#side}`);
    pen.textBaseline = "middle";
    paintFloor(pen, grid, side.values, look);
    paintTraces(pen, grid, side, shade);
    paintCells(pen, grid);
    if (side.values) paintPolicy(pen, grid, side.values, look);
    paintWalls(pen, grid);
    paintLeaps(pen, grid);
    paintWalker(pen, grid, side, shade);
    this.#hand.paint(pen, grid);

    const { cell } = this.#hand;
    this.#card.hidden = !cell || tool() !== "look"; // It would hide what is being drawn.
    if (cell && !this.#card.hidden) {
      fillCard(this.#card, grid, cell, side.values);
      placeCard(this.#card, this.#canvas.getBoundingClientRect(), grid, cell);
    }
  }
}
