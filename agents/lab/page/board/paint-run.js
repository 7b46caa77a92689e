// Painting what the agent has: its values, its policy, and where it is.

/** @import { Look, Place, Side, Values } from "../types.js" */
/** @import { Grid } from "./grid.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

import { colour, font } from "../theme.js";

import { CELL, OFFSETS } from "./grid.js";

const LEAST_FOR_NUMBERS = 42; // The side of a cell, in pixels.
const LEAST_FOR_LINES = 16;
const LEAST_FOR_ARROWS = 9;

/** The middle of a cell, or of what its number leaves of it. @param {Grid} grid @param {Place} place */
function middle(grid, [row, column]) {
  return grid.corner(row + (grid.size >= LEAST_FOR_NUMBERS ? 0.43 : 0.5), column + 0.5);
}

/** @param {Pen} pen @param {Grid} grid @param {Values | null} values @param {Look} look */
export function paintFloor(pen, grid, values, look) {
  const { size, world } = grid;
  world.cells.forEach((_, index) => {
    const value = values?.[look.layer][index] ?? Number.NaN;
    pen.fillStyle = Number.isNaN(value) ? colour("floor") : look.shade(value).fill;
    pen.fillRect(...grid.corner(...grid.place(index)), size, size);
  });
  if (size < LEAST_FOR_LINES) return;
  pen.fillStyle = "#8892a04d";
  for (let row = 1; row < world.rows; row++)
    pen.fillRect(...grid.corner(row, 0), world.columns * size, 1);
  for (let column = 1; column < world.columns; column++)
    pen.fillRect(...grid.corner(0, column), 1, world.rows * size);
}

/** Each cell's arrows and number. @param {Pen} pen @param {Grid} grid @param {Values} values @param {Look} look */
export function paintPolicy(pen, grid, values, look) {
  const { size, world } = grid;
  const numbered = size >= LEAST_FOR_NUMBERS;
  const best = look.layer === "exact" ? values.optimal : values.greedy;
  const weights = look.arrows === "chances" && look.layer !== "exact" ? values.policy : best;

  /** @type {Map<string, Path2D>} All the arrows of one ink are filled at once, which is quick. */
  const arrows = new Map();
  Object.assign(pen, { font: font(Math.min(Math.max(size * 0.17, 12), 20)), textAlign: "center" });
  world.cells.forEach((kind, index) => {
    if ((kind !== CELL.floor && kind !== CELL.start) || grid.jumps.has(index)) return;
    const value = values[look.layer][index];
    const { ink } = look.shade(value);
    const [x, y] = middle(grid, grid.place(index));
    pen.fillStyle = ink;
    if (numbered) pen.fillText(look.text(value, size < 60 ? 2 : 3), x, y + size * 0.41, size - 8);
    const four = weights.subarray(4 * index, 4 * index + 4);
    const chosen = four.filter(Boolean).length;
    // Four equal actions say nothing, and are left out.
    if (look.arrows === "hidden" || size < LEAST_FOR_ARROWS || (weights === best && chosen === 4))
      return;
    const path = arrows.get(ink) ?? new Path2D();
    arrows.set(ink, path);
    const reach = size * (numbered ? 0.27 : 0.36);
    four.forEach((weight, action) => {
      if (!(weight > 0.01)) return;
      if (weights === best && chosen === 1) arrow(path, x, y, action, -0.7 * reach, 0.7 * reach);
      else arrow(path, x, y, action, 0, reach * Math.sqrt(weight));
    });
  });
  for (const [ink, path] of arrows) {
    pen.fillStyle = ink;
    pen.fill(path);
  }
}

/**
 * An arrow whose tail and tip are at these distances from a point.
 * @param {Path2D} path @param {number} x @param {number} y @param {number} action
 * @param {number} tail @param {number} tip
 */
function arrow(path, x, y, action, tail, tip) {
  const [down, across] = OFFSETS[action];
  const head = (tip - tail) * 0.45;
  const [neck, thin, wide] = [tip - head, head * 0.17, head * 0.68];
  const half = [
    [tail, thin],
    [neck, thin],
    [neck, wide],
  ];
  path.moveTo(x + tip * across, y + tip * down);
  for (const [along, aside] of [...half.toReversed(), ...half.map(([a, b]) => [a, -b])]) {
    path.lineTo(x + along * across - aside * down, y + along * down + aside * across);
  }
  // Filling closes it. In Chromium, closePath takes longer with each arrow in the path.
}

/** The walker's trail, and the cells that just changed. @param {Pen} pen @param {Grid} grid @param {Side} side @param {string} shade */
export function paintTraces(pen, grid, { trail, report }, shade) {
  const { size } = grid;
  pen.save();
  pen.lineWidth = Math.max(2, size * 0.09);
  pen.beginPath();
  trail.forEach((place, at) => {
    const [row, column] = trail[at - 1] ?? place;
    const isLeap =
      Math.abs(place[0] - row) + Math.abs(place[1] - column) > (grid.world.wind.length ? 3 : 1);
    pen[isLeap ? "moveTo" : "lineTo"](...middle(grid, place));
  });
  // The first coat keeps its colour from turning muddy on the floor's.
  for (const [strokeStyle, globalAlpha] of [
    [colour("floor"), 0.55],
    [shade, 0.4],
  ]) {
    Object.assign(pen, { strokeStyle, globalAlpha }).stroke();
  }
  Object.assign(pen, { lineWidth: Math.max(1.5, size / 36), globalAlpha: 1 });
  const inset = grid.wallWidth / 2 + size / 30;
  // Of many changes only some are listed, and to mark just those would mislead.
  const changes = report?.changed === report?.changes.length ? report?.changes : [];
  for (const { cell } of changes ?? []) {
    if (!cell) continue;
    const [x, y] = grid.corner(...cell);
    pen.beginPath();
    pen.roundRect(x + inset, y + inset, size - 2 * inset, size - 2 * inset, size / 14);
    pen.stroke();
  }
  pen.restore();
}

/** @param {Pen} pen @param {Grid} grid @param {Side} side @param {string} shade */
export function paintWalker(pen, grid, { walker }, shade) {
  if (!walker) return;
  const { size } = grid;
  const [x, y] = middle(grid, walker);
  const numbered = size >= LEAST_FOR_NUMBERS;
  pen.beginPath();
  pen.arc(x, y, Math.max(4, size * (numbered ? 0.21 : 0.36)), 0, 2 * Math.PI);
  Object.assign(pen, {
    fillStyle: shade,
    strokeStyle: "#ffffff",
    lineWidth: Math.max(1.5, size / 32),
  });
  pen.fill();
  pen.stroke();
}
