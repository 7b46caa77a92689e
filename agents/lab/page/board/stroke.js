// What a finger or the mouse has drawn since it was put down. Points are in rows and columns.

/** @import { Place } from "../types.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Edge } from "./tools.js" */

import { colour } from "../theme.js";
import { cellsRequest, movesOne, stands, wallsRequest } from "./tools.js";

const CATCH = 0.4; // How near to a corner of the grid a wall must be dragged, in cells.

export class CellStroke {
  /** @param {Grid} grid @param {Place} point */
  constructor(grid, point) {
    this.grid = grid;
    this.last = grid.cellAt(point);
    this.places = new Map([[`${this.last}`, this.last]]);
  }

  /** @param {Place} point */
  extend(point) {
    for (const place of walk(this.last, this.grid.cellAt(point))) {
      if (movesOne()) this.places.clear();
      this.places.set(`${place}`, place);
      this.last = place;
    }
  }

  request() {
    return cellsRequest(this.grid, [...this.places.values()]);
  }

  /** @param {CanvasRenderingContext2D} pen */
  paint(pen) {
    const { grid } = this;
    pen.fillStyle = `${colour("accent")}66`;
    for (const place of this.places.values())
      pen.fillRect(...grid.corner(...place), grid.size, grid.size);
  }
}

export class WallStroke {
  /** @type {Map<string, Edge>} */
  #dragged = new Map();
  #pressed;
  #corner;

  /** @param {Grid} grid @param {Place} point */
  constructor(grid, point) {
    this.grid = grid;
    this.#corner = nearestCorner(point);
    const [row, column] = grid.cellAt(point);
    const isUpright = Math.abs(point[1] - this.#corner[1]) < Math.abs(point[0] - this.#corner[0]);
    /** @type {Edge} */
    this.#pressed = isUpright
      ? { side: "right", place: [row, this.#corner[1] - 1] }
      : { side: "lower", place: [this.#corner[0] - 1, column] };
  }

  /** Walls run from corner to corner, so a shaky hand draws none across its path. @param {Place} point */
  extend(point) {
    const nearest = nearestCorner(point);
    if (Math.hypot(point[0] - nearest[0], point[1] - nearest[1]) > CATCH) return;
    for (const next of walk(this.#corner, nearest)) {
      const [row, column] = [0, 1].map((axis) => Math.min(next[axis], this.#corner[axis]));
      /** @type {Edge} */
      const edge =
        next[0] === this.#corner[0]
          ? { side: "lower", place: [row - 1, column] }
          : { side: "right", place: [row, column - 1] };
      this.#dragged.set(JSON.stringify(edge), edge);
      this.#corner = next;
    }
  }

  request() {
    const edges = this.#edges();
    return edges.length ? wallsRequest(this.grid, edges) : undefined;
  }

  /** @param {CanvasRenderingContext2D} pen */
  paint(pen) {
    const [edges, { grid }] = [this.#edges(), this];
    pen.beginPath();
    for (const { side, place } of edges) {
      const [row, column] = place;
      pen.moveTo(
        ...(side === "right" ? grid.corner(row, column + 1) : grid.corner(row + 1, column)),
      );
      pen.lineTo(...grid.corner(row + 1, column + 1));
    }
    pen.strokeStyle = colour(edges[0] && stands(grid, edges[0]) ? "side-0" : "accent");
    pen.lineWidth = grid.wallWidth + 2;
    pen.stroke();
  }

  /** A drag that begins at a corner may set off across the line that was pressed. */
  #edges() {
    const dragged = [...this.#dragged.values()];
    const isAlong = (dragged[0] ?? this.#pressed).side === this.#pressed.side;
    return (isAlong ? [this.#pressed, ...dragged] : dragged).filter((edge) =>
      isInner(this.grid, edge),
    );
  }
}

/** The outer wall cannot be changed. @param {Grid} grid @param {Edge} edge */
export function isInner({ world }, { side, place: [row, column] }) {
  const [rows, columns] =
    side === "right" ? [world.rows, world.columns - 1] : [world.rows - 1, world.columns];
  return row >= 0 && column >= 0 && row < rows && column < columns;
}

/** @param {Place} point @returns {Place} */
function nearestCorner([row, column]) {
  return [Math.round(row), Math.round(column)];
}

/** Every place on the way, as a quick hand skips some. @param {Place} from @param {Place} to @returns {Generator<Place>} */
function* walk([row, column], to) {
  while (row !== to[0] || column !== to[1]) {
    if (Math.abs(to[0] - row) > Math.abs(to[1] - column)) row += Math.sign(to[0] - row);
    else column += Math.sign(to[1] - column);
    yield [row, column];
  }
}
