// The numbers of the cell that is pointed at.

/** @import { Place, Values } from "../types.js" */
/** @import { Grid } from "./grid.js" */

import { make, table } from "../dom.js";
import { ARROWS, cellName, count, DIRECTIONS, number } from "../wording.js";
import { CELL } from "./grid.js";

const GAP = 10;

/** @param {HTMLElement} card @param {Grid} grid @param {Place} place @param {Values | null} values */
export function fillCard(card, grid, place, values) {
  const { world } = grid;
  const index = grid.index(place);
  const kind = world.cells[index];
  const lines = [
    ...world.rewards
      .filter(([at]) => grid.index(at) === index)
      .map(([, pay]) => `Its own reward is ${number(pay)}.`),
    ...world.leaps
      .filter(({ source }) => grid.index(source) === index)
      .map(({ kind, target }) => {
        const cause = kind === "jump" ? "A step into it" : "Any action here";
        return `${cause} leads to ${target === "start" ? "the start" : cellName(target)}.`;
      }),
  ];
  const name = kind === CELL.floor ? "" : `, ${Object.keys(CELL)[kind]}`;
  card.replaceChildren(
    make("h3", {}, `Cell ${cellName(place)}${name}`),
    ...lines.map((line) => make("p", {}, line)),
  );
  if (values && (kind === CELL.floor || kind === CELL.start))
    card.append(...numbers(values, index));
}

/** Beside the cell, and within the window. @param {HTMLElement} card @param {DOMRect} canvas @param {Grid} grid @param {Place} place */
export function placeCard(card, canvas, grid, place) {
  const [x, y] = grid.corner(...place);
  const after = canvas.left + x + grid.size + GAP;
  const fits = after + card.offsetWidth < innerWidth;
  card.style.left = `${Math.max(fits ? after : canvas.left + x - GAP - card.offsetWidth, 0)}px`;
  card.style.top = `${Math.min(canvas.top + y, innerHeight - card.offsetHeight - GAP)}px`;
}

/** @param {Values} values @param {number} index */
function numbers(values, index) {
  const { learned, exact, difference, visits, learned_q } = values;
  /** @param {number} value @param {number} isBest */
  const marked = (value, isBest) => make("span", { class: isBest ? "best" : "" }, number(value));
  const rows = DIRECTIONS.map((direction, action) => {
    const at = 4 * index + action;
    return [
      `${ARROWS[action]} ${direction}`,
      learned_q ? marked(learned_q[at], values.greedy[at]) : "–",
      marked(values.exact_q[at], values.optimal[at]),
      `${(100 * values.policy[at]).toFixed(1)}%`,
      count(values.visits_by_action[at]),
    ];
  });
  const summary = [
    ...[learned, exact, difference].map((all) => number(all[index])),
    count(visits[index]),
  ];
  return [
    table(["Learned", "Exact", "Difference", "Visits"], [summary]),
    table(["Action", "Learned Q", "Exact Q", "Chance", "Taken"], rows),
  ];
}
