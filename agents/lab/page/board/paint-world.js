// Painting what the world itself has: blocks, walls, starts, goals, traps, rewards, jumps and wind.

/** @import { Place } from "../types.js" */
/** @import { Grid } from "./grid.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

import { colour, font } from "../theme.js";
import { signed } from "../wording.js";
import { CELL } from "./grid.js";

const ROOMY = 30; // A cell of this many pixels has room for a tag in its corner.

/** @param {Pen} pen @param {Grid} grid */
export function paintCells(pen, grid) {
  const { size, world } = grid;
  const rewards = new Map(world.rewards.map(([place, reward]) => [grid.index(place), reward]));
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  world.cells.forEach((kind, index) => {
    if (kind === CELL.floor) return;
    const place = grid.place(index);
    const [x, y] = grid.corner(...place);
    if (kind === CELL.start) {
      pen.fillStyle = colour("start");
      if (size >= ROOMY) tag(pen, grid, place, "S", "start", "#ffffff", "left");
      else pen.fillRect(x, y, size, size);
      return;
    }
    pen.fillStyle = colour(kind === CELL.block ? "block" : kind === CELL.goal ? "goal" : "trap");
    const overlap = kind === CELL.block ? 0.5 : 0; // Or seams would show on a zoomed screen.
    pen.fillRect(x - overlap, y - overlap, size + 2 * overlap, size + 2 * overlap);
    if (kind === CELL.block) return;
    pen.fillStyle = kind === CELL.goal ? "#1d222b" : "#ffffff";
    pen.font = font(size * (size < ROOMY ? 0.75 : 0.42), 700);
    pen.fillText(kind === CELL.goal ? "G" : "T", x + size / 2, y + size * 0.54);
  });
  for (const [index, target] of grid.jumps) {
    const [x, y] = grid.corner(...grid.place(index));
    pen.fillStyle = colour("trap-wash");
    pen.fillRect(x, y, size, size);
    const reward = rewards.get(index);
    const lines = [
      reward === undefined ? "" : signed(reward),
      target === "start" ? "to S" : "jump",
    ].filter(Boolean);
    const height = Math.min(size * 0.28, 16);
    Object.assign(pen, { fillStyle: colour("ink"), font: font(height) });
    for (const [at, line] of size < ROOMY ? [] : lines.entries()) {
      pen.fillText(
        line,
        x + size / 2,
        y + size / 2 + 1.2 * height * (at - (lines.length - 1) / 2),
        size - 4,
      );
    }
  }
  for (const [index, reward] of rewards) {
    if (grid.jumps.has(index)) continue;
    const [fill, ink] = reward > 0 ? ["goal", "#1d222b"] : ["trap", "#ffffff"];
    tag(pen, grid, grid.place(index), size < ROOMY ? "" : signed(reward), fill, ink, "right");
  }
}

/** @param {Pen} pen @param {Grid} grid */
export function paintWalls(pen, grid) {
  const { size, world } = grid;
  pen.beginPath();
  pen.rect(...grid.corner(0, 0), world.columns * size, world.rows * size);
  /** @param {number[]} cells */
  const areBlocks = (...cells) => cells.every((at) => world.cells[at] === CELL.block);
  world.cells.forEach((_, index) => {
    const [x, y] = grid.corner(...grid.place(index));
    if (world.right_walls[index] && !areBlocks(index, index + 1)) {
      pen.moveTo(x + size, y);
      pen.lineTo(x + size, y + size);
    }
    if (world.lower_walls[index] && !areBlocks(index, index + world.columns)) {
      pen.moveTo(x, y + size);
      pen.lineTo(x + size, y + size);
    }
  });
  pen.save();
  Object.assign(pen, { strokeStyle: colour("wall"), lineWidth: grid.wallWidth, lineCap: "square" });
  pen.stroke();
  pen.restore();

  Object.assign(pen, { fillStyle: colour("ink"), font: font(13, 600), textAlign: "center" });
  world.wind.forEach((strength, column) => {
    const [x, y] = grid.corner(world.rows, column + 0.5);
    const text = `${size >= 56 ? "wind " : ""}${strength > 0 ? "↑" : "↓"}${Math.abs(strength)}`;
    if (strength) pen.fillText(text, x, y + 16, size);
  });
}

/** Each jump or launch is a dashed curve that ends in a ring. @param {Pen} pen @param {Grid} grid */
export function paintLeaps(pen, grid) {
  const { size, world } = grid;
  const start = grid.place(world.cells.indexOf(CELL.start));
  pen.save();
  Object.assign(pen, { strokeStyle: colour("side-1"), lineWidth: Math.max(1.5, size / 40) });
  for (const { kind, source, target } of world.leaps) {
    if (kind === "jump" && target === "start") continue; // A cliff's many curves would be a tangle.
    const [[x, y], [toX, toY]] = [source, target === "start" ? start : target].map(
      ([row, column]) => grid.corner(row + 0.5, column + 0.82),
    );
    const bend = (0.5 * size) / (Math.hypot(toX - x, toY - y) || 1);
    pen.setLineDash([size / 14, size / 12]);
    pen.beginPath();
    pen.moveTo(x, y);
    pen.quadraticCurveTo(
      (x + toX) / 2 + (toY - y) * bend,
      (y + toY) / 2 - (toX - x) * bend,
      toX,
      toY,
    );
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    pen.arc(toX, toY, size / 14, 0, 2 * Math.PI);
    pen.fillStyle = colour("card");
    pen.fill();
    pen.stroke();
  }
  pen.restore();
}

/**
 * A small label at the edge of a cell.
 * @param {Pen} pen @param {Grid} grid @param {Place} place @param {string} text
 * @param {string} fill @param {string} ink @param {"left" | "right" } where
 */
function tag(pen, grid, place, text, fill, ink, where) {
  const { size } = grid;
  const [x, y] = grid.corner(...place);
  const height = text ? Math.min(Math.max(size * 0.26, 13), 26) : size * 0.4;
  const gap = grid.wallWidth / 2 + (text ? 1 : 0);
  Object.assign(pen, { font: font(height * 0.76, 700), textAlign: "center" });
  const width = Math.min(Math.max(pen.measureText(text).width + 6, height), size - 2 * gap);
  const left = where === "left" ? x + gap : x + size - gap - width;
  const top = y + gap;
  pen.beginPath();
  pen.roundRect(left, top, width, height, height / 4);
  pen.fillStyle = colour(fill);
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, left + width / 2, top + height * 0.55, width - 2);
}
