// Where a world's cells lie on a canvas.

/** @import { Place, World } from "../types.js" */

export const CELL = { floor: 0, block: 1, start: 2, goal: 3, trap: 4 }; // As `Cell` in Python.
export const OFFSETS = [
  [-1, 0],
  [0, 1],
  [1, 0],
  [0, -1],
]; // Of each action, in rows and columns.

const MARGIN = 4; // Room for the outer wall.
const WIND_HEIGHT = 22;
const LARGEST_CELL = 170;

export class Grid {
  /** Fits the world into a room. @param {World} world @param {number} width @param {number} height */
  constructor(world, width, height) {
    const foot = world.wind.some(Boolean) ? WIND_HEIGHT : 0;
    const across = (width - 2 * MARGIN) / world.columns;
    const down = (height - 2 * MARGIN - foot) / world.rows;
    this.world = world;
    this.size = Math.max(2, Math.floor(Math.min(across, down, LARGEST_CELL)));
    this.width = world.columns * this.size + 2 * MARGIN;
    this.height = world.rows * this.size + 2 * MARGIN + foot;
    const jumps = world.leaps.filter(({ kind }) => kind === "jump");
    /** The cells in which no walker ever stands. */
    this.jumps = new Map(jumps.map(({ source, target }) => [this.index(source), target]));
    this.wallWidth = Math.min(Math.max(Math.round(this.size / 26) * 2, 2), 2 * MARGIN);
  }

  /** A cell's top left, as x and y. @param {number} row @param {number} column */
  corner(row, column) {
    return /** @type {const} */ ([MARGIN + column * this.size, MARGIN + row * this.size]);
  }

  /** The row and column of a point, with their fractions. @param {number} x @param {number} y @returns {Place} */
  locate(x, y) {
    return [(y - MARGIN) / this.size, (x - MARGIN) / this.size];
  }

  /** The cell that is nearest to a point. @param {Place} point @returns {Place} */
  cellAt([row, column]) {
    const { rows, columns } = this.world;
    return [within(row, rows), within(column, columns)];
  }

  /** A cell's place in the arrays. @param {Place} place */
  index([row, column]) {
    return row * this.world.columns + column;
  }

  /** @param {number} index @returns {Place} */
  place(index) {
    return [Math.floor(index / this.world.columns), index % this.world.columns];
  }
}

/** @param {number} value @param {number} count */
function within(value, count) {
  return Math.min(Math.max(Math.floor(value), 0), count - 1);
}
