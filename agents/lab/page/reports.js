// What the last step did: the move, the agent's equations with their numbers, and what changed.

/** @import { Change, Equation, Frame, Report, Side } from "./types.js" */

import { badge, byId, make, table } from "./dom.js";
import { ARROWS, cellName, count, DIRECTIONS, number } from "./wording.js";

const DIGITS = 6; // As in the equation's own numbers.
const LONG = 64; // Characters. A longer equation is set smaller.
const ENDINGS = {
  goal: " It has reached the goal.",
  trap: " It has fallen into a trap.",
  "time-out": " Its time has run out.",
};

let shown = "";

/** @param {Frame} frame @param {boolean} playing */
export function showReports({ sides }, playing) {
  // Rebuilding for the same content would lose the reader's place in a long report.
  const content = JSON.stringify(
    sides.map(
      (side) =>
        side.problem ||
        (side.report ? [side.report, side.progress.position] : invitation(side, playing)),
    ),
  );
  if (content === shown) return;
  shown = content;
  const cards = sides.map((side, index) => {
    const card = make("article", { class: "report card", "data-side": `${index}`, tabindex: "0" });
    const { report } = side;
    if (side.problem) card.append(make("p", { class: "refusal", role: "alert" }, side.problem));
    else if (report) {
      const heading = make("h2", {}, badge(index), headline(side, report));
      card.append(report.changes.length ? changes(report) : "", heading, ...working(report));
    } else card.append(make("p", { class: "invitation" }, invitation(side, playing)));
    return card;
  });
  byId("reports").replaceChildren(...cards);
}

/** @param {Side} side @param {boolean} playing */
function invitation({ progress }, playing) {
  if (progress.finished) {
    const hasPast = progress.position > progress.earliest; // A stored run has none.
    return `It has finished.${hasPast ? " Drag Time back to see any of its updates." : ""}`;
  }
  if (playing) return "Pause or slow down to see each update, with its numbers.";
  const button = progress.unit === "step" ? "Step" : "Sweep";
  return `Press Play to watch it learn, or ${button} to see one update with its numbers.`;
}

/** @param {Side} side @param {Report} report */
function headline({ progress }, { move }) {
  const when = `${progress.unit === "step" ? "Step" : "Sweep"} ${count(progress.position)}. `;
  if (!move) return make("b", {}, when);
  const [origin, target] = [move.origin, move.target].map(cellName);
  const outcome = origin === target ? "stayed there" : `came to ${target}`;
  const what = `In ${origin} it chose ${DIRECTIONS[move.action]}, ${outcome}, and got ${number(move.reward)}.`;
  return make("span", {}, make("b", {}, when), what, move.ending ? ENDINGS[move.ending] : "");
}

/** @param {Report} report */
function working({ move, equations, changes, note }) {
  const parts = equations.map((one, at) => {
    // The headline has named the walker's cell.
    const isElsewhere = `${one.cell}` !== `${(equations[at - 1]?.cell ?? move?.origin) || null}`;
    const place = one.cell && isElsewhere ? `In ${entry(one.cell, move ? one.action : null)}` : "";
    return equation([one.title, place].filter(Boolean).join(" · "), one, changes.length > 1);
  });
  if (note) parts.push(make("p", { class: equations.length ? "help" : "invitation" }, note));
  return parts;
}

/** @param {string} title @param {Equation} equation @param {boolean} isCramped */
function equation(title, { symbols, numbers, result, terms }, isCramped) {
  const answer = number(result, DIGITS);
  const sum = numbers.replaceAll(/e-0?/g, "e−");
  const maths =
    isCramped || Math.max(symbols.length, numbers.length) > LONG ? "maths long" : "maths";
  const explained = terms
    .filter((term) => term.meaning)
    .map((term) => make("span", {}, make("b", {}, ...typeset(term.symbol)), `: ${term.meaning}`));
  return make(
    "div",
    { class: "equation" },
    title ? make("h3", {}, title) : "",
    make("p", { class: maths }, ...typeset(symbols)),
    make(
      "p",
      { class: maths },
      sum === answer ? "" : `= ${sum} `,
      make("strong", {}, `= ${answer}`),
    ),
    make("p", { class: "terms" }, ...explained),
  );
}

/** What follows an underscore is a subscript. @param {string} symbols */
function typeset(symbols) {
  return symbols
    .split(/(?<=(?<![\p{L}_])\p{L})_(\p{L}+)/u)
    .map((part, at) => (at % 2 ? make("sub", {}, part) : part));
}

/** @param {Report} report */
function changes({ changes, changed }) {
  const rows = changes.map((change) => [
    `${change.name} ${entry(change.cell, change.action)}`,
    number(change.before, DIGITS),
    make("b", {}, number(change.after, DIGITS)),
  ]);
  const more = changed - changes.length;
  return make(
    "div",
    { class: "changes" },
    table(["Changed", "Before", "After"], rows),
    more > 0 ? make("p", { class: "help" }, `and ${count(more)} more`) : "",
  );
}

/** @param {Change["cell"]} cell @param {Change["action"]} action */
function entry(cell, action) {
  return `${cell ? cellName(cell) : ""} ${action === null ? "" : ARROWS[action]}`.trim();
}
