// The curves of regret and of episode length.

/** @import { Curve, Frame, Side } from "./types.js" */

import { byId, freshPen, make } from "./dom.js";
import { colour, font } from "./theme.js";
import { count, number } from "./wording.js";

const MARGIN = { left: 42, right: 4, top: 10, bottom: 20 };
const LARGEST_ON_PLAIN_AXIS = 100; // Past this, a first regret would flatten all that follow.
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {Frame} frame */
export function showCharts({ sides }) {
  byId("length-figure").hidden = sides.every((side) => side.progress.unit === "sweep");
  const units = new Set(
    sides.map((side) => (side.progress.unit === "step" ? "episodes" : "sweeps")),
  );
  const unit = [...units].join(" or ");
  for (const name of /** @type {const} */ (["regret", "length"])) {
    const curves = sides.map((side) => side.curves[name]);
    const now = sides.map((side, index) => {
      const value = name === "regret" ? side.values?.regret : curves[index].y.at(-1);
      const text = value === undefined ? "" : number(value, 3);
      return make(
        "span",
        { "data-side": `${index}` },
        text && sides[1] ? `${"AB"[index]} ${text}` : text,
      );
    });
    byId(`${name}-now`).replaceChildren(...now);
    draw(byId(name, HTMLCanvasElement), sides, curves, unit, name === "length");
  }
}

/** The least of 1, 2, 4, 6, 8, 10, 20… that is not below the value. Each halves neatly. @param {number} value */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Side[]} sides
 * @param {Curve[]} curves
 * @param {string} unit
 * @param {boolean} isCount
 */
function draw(canvas, sides, curves, unit, isCount) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = freshPen(canvas, width, height);
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const highest = Math.max(0, ...curves.flatMap(({ y }) => [...y].filter(Number.isFinite))) || 1;
  const logarithmic = isCount || highest > LARGEST_ON_PLAIN_AXIS;
  const decades = Math.max(2, Math.ceil(Math.log10(highest)));
  const yEnd = logarithmic ? 10 ** decades : roundedUp(highest);
  const planned = Math.max(...sides.map(({ progress }) => progress.episodes || Infinity));
  const xEnd = Math.min(planned, roundedUp(Math.max(10, ...curves.map(({ x }) => x.at(-1) ?? 0))));
  /** @param {number} x */
  const across = (x) => left + (x / xEnd) * (right - left);
  /** @param {number} y */
  const down = (y) =>
    bottom -
    Math.min(logarithmic ? Math.log10(Math.max(y, 1)) / decades : y / yEnd, 1) * (bottom - top);
  /** @param {string} shade @param {number} thickness @param {number[][]} points */
  const line = (shade, thickness, points) => {
    Object.assign(pen, { strokeStyle: colour(shade), lineWidth: thickness });
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  };
  /** @param {number} value */
  const tick = (value) =>
    value >= 1000 && value < 1e15 ? COMPACT.format(value) : number(value, 2);

  Object.assign(pen, { font: font(12), fillStyle: colour("muted"), textBaseline: "middle" });
  pen.textAlign = "right";
  const powers = Array.from({ length: decades + 1 }, (_, power) => 10 ** power);
  const spaced = powers.filter((_, power) => power % Math.ceil(decades / 4) === 0);
  for (const y of logarithmic ? spaced : [0, yEnd / 2, yEnd]) {
    line(
      "line",
      1,
      [left, right].map((x) => [x, Math.round(down(y)) + 0.5]),
    );
    pen.fillText(y === 1 && logarithmic && !isCount ? "≤1" : tick(y), left - 6, down(y), left - 6);
  }
  pen.fillText(`${count(xEnd)} ${unit}`, right, bottom + 12);
  pen.textAlign = "left";
  pen.fillText("0", left, bottom + 12);

  pen.setLineDash([2, 4]);
  for (const { x } of sides[0].curves.marks)
    line(
      "muted",
      1,
      [top, bottom].map((y) => [across(x), y]),
    );
  pen.setLineDash([]);
  curves.forEach(({ x, y }, index) => {
    const points = Array.from(x, (one, at) => [across(one), down(y[at])]);
    line(`side-${index}`, points.length > 100 ? 1.5 : 2, points);
    for (const [x, y] of points.slice(-1))
      line(`side-${index}`, 6, [
        [x, y],
        [x + 0.1, y],
      ]);
  });
}
