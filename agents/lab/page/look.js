// The colour scale and its legend. The scale is set by the world, so it stays put during a run.

/** @import { Frame, Layer, Look } from "./types.js" */

import { byId, chosen, write } from "./dom.js";
import { colour } from "./theme.js";
import { number, signed } from "./wording.js";

const SHADES = 129; // Odd, so that a difference of 0 has the very middle.

/** @type {Map<string, { fill: string, ink: string }[]>} */
const ramps = new Map();

/** The chosen look, which all the boards share. It also shows the legend. @param {Frame} frame */
export function showLook(frame) {
  const layer = /** @type {Layer} */ (chosen("layer").value);
  const all = frame.sides.flatMap((side) => side.values ?? []);
  let low = Math.min(...all.map((values) => values.scale[0]));
  let high = Math.max(...all.map((values) => values.scale[1]));
  if (layer === "difference") [low, high] = [low - high, high - low];
  if (layer === "visits") {
    const most = Math.max(10, ...all.flatMap((values) => [...values.visits].filter(Boolean)));
    [low, high] = [0, 10 ** Math.ceil(Math.log10(most))];
  }

  const stops = colour(layer === "difference" ? "differences" : "values");
  const labels = new Set(all.map((values) => values.label));
  const titles = {
    learned: labels.size === 1 ? [...labels].join() : "Learned value",
    exact: "Exact value V*",
    difference: "Learned − exact",
    visits: "Visits (log scale)",
  };
  byId("legend").hidden = all.length === 0;
  write(byId("legend-title"), titles[layer]);
  write(byId("legend-low"), number(low, 3));
  write(byId("legend-high"), layer === "difference" ? signed(high) : number(high, 3));
  byId("legend-ramp").style.background = `linear-gradient(90deg, ${stops.split(" ")})`;

  const shades = ramp(stops);
  const stretch = layer === "visits" ? Math.log1p : Number;
  /** @type {Look["shade"]} */
  const shade = (value) => {
    const share = stretch(value - low) / stretch(high - low) || 0;
    return shades[Math.round(Math.min(Math.max(share, 0), 1) * (SHADES - 1))];
  };
  const widest = Math.max(-low, high);
  /** @type {Look["text"]} */
  const text = (value, digits) => {
    const wholeDigits = Math.ceil(Math.log10(Math.max(widest, Math.abs(value))));
    if (!(Math.abs(value) < 1e4) || wholeDigits < -1) return number(value, 2);
    const fixed = value.toFixed(layer === "visits" ? 0 : Math.max(digits - wholeDigits, 0));
    return value === 0 ? "0" : fixed.replace("-", "−");
  };
  return { layer, arrows: byId("arrows", HTMLSelectElement).value, shade, text };
}

/** @param {string} stops Colours, with spaces between. */
function ramp(stops) {
  const known = ramps.get(stops);
  if (known) return known;
  const colours = stops
    .split(" ")
    .map((hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16)));
  const shades = Array.from({ length: SHADES }, (_, index) => {
    const along = (index / (SHADES - 1)) * (colours.length - 1);
    const [from, to] = [colours[Math.floor(along)], colours[Math.ceil(along)]];
    const [red, green, blue] = from.map((part, at) => part + (to[at] - part) * (along % 1));
    const isLight = 0.3 * red + 0.59 * green + 0.11 * blue > 128;
    return { fill: `rgb(${red} ${green} ${blue})`, ink: isLight ? "#1d222b" : "#ffffff" };
  });
  ramps.set(stops, shades);
  return shades;
}
