// Pointing and drawing on a board, with the mouse, a finger or the keyboard.

/** @import { Ask, Place } from "../types.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Edge } from "./tools.js" */

import { colour } from "../theme.js";
import { OFFSETS } from "./grid.js";
import { CellStroke, isInner, WallStroke } from "./stroke.js";
import { cellsRequest, tool, wallsRequest } from "./tools.js";

const ARROW_KEYS = ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"]; // By action.

export class Hand {
  /** @type {Grid | undefined} The board's, as last painted. */
  grid;
  /** @type {Place | undefined} The cell that is pointed at. */
  cell;
  /** @type {CellStroke | WallStroke | undefined} What is being drawn, or what a click would draw. */
  #stroke;
  #isDown = false;
  #ask;

  /** @param {HTMLCanvasElement} canvas @param {Ask} ask @param {() => void} redraw */
  constructor(canvas, ask, redraw) {
    this.#ask = ask;
    /**
     * @template {keyof HTMLElementEventMap} Name
     * @param {Name} name @param {(event: HTMLElementEventMap[Name], grid: Grid) => void} handle
     */
    const on = (name, handle) =>
      canvas.addEventListener(name, (event) => {
        if (this.grid) handle(event, this.grid);
        redraw();
      });
    on("pointermove", (event, grid) => this.#point(event, grid));
    on("pointerdown", (event, grid) => {
      if (event.button !== 0 || !event.isPrimary) return;
      this.#point(event, grid);
      this.#isDown = tool() !== "look";
      if (this.#isDown) canvas.setPointerCapture(event.pointerId);
    });
    on("pointerup", () => {
      const request = this.#isDown && this.#stroke?.request();
      if (request) ask(request);
      this.#drop();
    });
    on("pointercancel", () => this.#drop());
    // A finger leaves as it lifts, and the numbers of the cell that it touched should stay.
    on("pointerleave", (event) => event.pointerType !== "touch" && this.#leave());
    on("blur", () => this.#leave());
    on("focus", () => {
      if (canvas.matches(":focus-visible")) this.cell ??= [0, 0];
    });
    on("keydown", (event, grid) => this.#press(event, grid));
  }

  /** @param {CanvasRenderingContext2D} pen @param {Grid} grid */
  paint(pen, grid) {
    this.grid = grid;
    this.cell &&= grid.cellAt(this.cell); // The world may have shrunk.
    if (this.#stroke) this.#stroke.paint(pen);
    else if (this.cell) {
      Object.assign(pen, { strokeStyle: colour("accent"), lineWidth: 3 });
      pen.strokeRect(...grid.corner(...this.cell), grid.size, grid.size);
    }
  }

  /** @param {PointerEvent} event @param {Grid} grid */
  #point(event, grid) {
    const point = grid.locate(event.offsetX, event.offsetY);
    this.cell = grid.cellAt(point);
    if (this.#isDown) this.#stroke?.extend(point);
    else if (tool() === "look") this.#stroke = undefined;
    else this.#stroke = new (tool() === "wall" ? WallStroke : CellStroke)(grid, point);
  }

  /** @param {KeyboardEvent} event @param {Grid} grid */
  #press(event, grid) {
    const action = ARROW_KEYS.indexOf(event.key);
    const applies = event.key === "Enter" || event.key === " ";
    if (event.key === "Escape") this.#leave();
    if (action < 0 && !applies) return;
    event.preventDefault();
    this.#drop();
    this.cell ??= [0, 0];
    if (applies) {
      if (tool() !== "look" && tool() !== "wall") this.#ask(cellsRequest(grid, [this.cell]));
      return;
    }
    const [[row, column], [down, across]] = [this.cell, OFFSETS[action]];
    /** @type {Edge} */
    const edge = {
      side: across ? "right" : "lower",
      place: [row + Math.min(down, 0), column + Math.min(across, 0)],
    };
    if (!event.shiftKey) this.cell = grid.cellAt([row + down, column + across]);
    else if (isInner(grid, edge)) this.#ask(wallsRequest(grid, [edge]));
  }

  #drop() {
    this.#isDown = false;
    this.#stroke = undefined;
  }

  #leave() {
    this.#drop();
    this.cell = undefined;
  }
}
