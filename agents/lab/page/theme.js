// Light and dark, and the theme's colours for the canvases.

import { byId } from "./dom.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const known = new Map();

/** A variable of theme.css. @param {string} name */
export function colour(name) {
  const value = known.get(name) ?? getComputedStyle(document.body).getPropertyValue(`--${name}`);
  known.set(name, value);
  return value;
}

/** @param {number} size @param {number} weight */
export function font(size, weight = 400) {
  return `${weight} ${size}px system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif`;
}

/** Follows the system until the user chooses. @param {() => void} redraw */
export function startTheme(redraw) {
  const page = document.documentElement.dataset;
  const apply = () => {
    page.theme = localStorage.getItem("theme") ?? (systemIsDark.matches ? "dark" : "light");
    known.clear();
    redraw();
  };
  byId("theme").addEventListener("click", () => {
    const dark = page.theme !== "dark";
    if (dark === systemIsDark.matches) localStorage.removeItem("theme");
    else localStorage.setItem("theme", dark ? "dark" : "light");
    apply();
  });
  systemIsDark.addEventListener("change", apply);
  apply();
}
