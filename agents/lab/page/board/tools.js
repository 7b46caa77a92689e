// The drawing tools, and the request that each makes of what was drawn.

/** @import { Ask, Place, Request } from "../types.js" */
/** @import { Grid } from "./grid.js" */
/** @typedef {{ side: "right" | "lower", place: Place }} Edge A line at one side of a cell. */

import { byId, chosen, write } from "../dom.js";
import { CELL } from "./grid.js";

export function tool() {
  return chosen("tool").value;
}

/** @param {Ask} ask */
export function startTools(ask) {
  const show = () => {
    write(byId("hint-text"), chosen("tool").dataset.hint ?? "");
    byId("keep-others").hidden = tool() !== "start" && tool() !== "goal";
    byId("reward").hidden = tool() !== "reward";
    byId("boards").classList.toggle("drawing", tool() !== "look");
  };
  byId("tools").addEventListener("change", show);
  show();
  byId("undo").addEventListener("click", () => ask({ do: "undo" }));
  addEventListener("keydown", (event) => {
    const isTyping = /** @type {Element} */ (event.target).matches("[type=text], [type=number]");
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping) byId("undo").click();
  });
}

/** Whether the tool moves the only cell of its kind. */
export function movesOne() {
  return !byId("keep-others").hidden && !byId("keep", HTMLInputElement).checked;
}

/** Whether a wall stands there. @param {Grid} grid @param {Edge} edge */
export function stands(grid, { side, place }) {
  return Boolean(grid.world[`${side}_walls`][grid.index(place)]);
}

/** A stroke that begins on a wall removes walls. @param {Grid} grid @param {Edge[]} edges @returns {Request} */
export function wallsRequest(grid, edges) {
  const [right, lower] = ["right", "lower"].map((side) =>
    edges.filter((edge) => edge.side === side).map((edge) => edge.place),
  );
  return { do: "walls", right, lower, standing: !stands(grid, edges[0]) };
}

/** A stroke that begins on what the tool draws removes it. @param {Grid} grid @param {Place[]} places @returns {Request} */
export function cellsRequest(grid, places) {
  const first = grid.index(places[0]);
  if (tool() === "reward") {
    const { value } = byId("reward", HTMLInputElement);
    const has = grid.world.rewards.some(
      ([place, pay]) => grid.index(place) === first && pay === +value,
    );
    return { do: "rewards", places, text: has ? "" : value };
  }
  const kind = CELL[/** @type {keyof typeof CELL} */ (tool())] ?? CELL.floor;
  if (movesOne()) return { do: "cells", places: places.slice(-1), kind, alone: true };
  return {
    do: "cells",
    places,
    kind: grid.world.cells[first] === kind ? CELL.floor : kind,
    alone: false,
  };
}
