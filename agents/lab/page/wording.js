// Numbers and places, as the reader sees them.

/** @import { Place } from "./types.js" */

export const ARROWS = ["↑", "→", "↓", "←"];
export const DIRECTIONS = ["up", "right", "down", "left"];

const WHOLE = new Intl.NumberFormat("en");

/** @param {number} value @param {number} digits How many are significant. */
export function number(value, digits = 4) {
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  const rounded = Number(size.toPrecision(digits));
  let text = `${rounded}`;
  if (size === Infinity) text = "∞";
  else if (size >= 1e7 || (size < 1e-3 && size > 0)) text = rounded.toExponential();
  else if (size >= 10 ** (digits - 1)) text = WHOLE.format(Math.round(size));
  return `${value < 0 ? "-" : ""}${text}`.replace("e+", "e").replaceAll("-", "−");
}

/** @param {number} value */
export function signed(value) {
  return `${value > 0 ? "+" : ""}${number(value, 3)}`;
}

/** @param {number} value */
export function count(value) {
  return WHOLE.format(value);
}

/** @param {Place} place */
export function cellName([row, column]) {
  return `(${row}, ${column})`;
}

/** Python's messages begin in lower case, and have no full stop. @param {string} text */
export function sentence(text) {
  const opening = /^[a-z]+[ ,:]/.test(text) ? text.charAt(0).toUpperCase() : text.charAt(0);
  return opening + text.slice(1) + (/[^.!?]$/.test(text) ? "." : "");
}
