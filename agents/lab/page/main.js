// The lab's page. It draws what the server sends, and knows no reinforcement learning itself.

/** @import { Ask, Frame, Setup } from "./types.js" */

import { AgentPanel } from "./agent-panel.js";
import { Board } from "./board/board.js";
import { startTools } from "./board/tools.js";
import { showCharts } from "./charts.js";
import { Connection } from "./connection.js";
import { byId } from "./dom.js";
import { showLook } from "./look.js";
import { clearMessage, say, sayGone, sayingIfSlow, setUsable } from "./messages.js";
import { Player } from "./player.js";
import { keepAcrossReload, recall } from "./reload.js";
import { showReports } from "./reports.js";
import { startSharing } from "./sharing.js";
import { startTheme } from "./theme.js";
import { sentence } from "./wording.js";
import { WorldPanel } from "./world-panel.js";

const before = recall();
const connection = new Connection(before.tab ?? "", (reason) => {
  player.stop();
  sayGone(reason);
});
const player = new Player(ask);
const agentPanel = new AgentPanel(ask);
const worldPanel = new WorldPanel(ask);
/** @type {Board[]} */
const boards = [];
/** @type {Frame | undefined} */
let frame;
/** @type {Setup | undefined} */
let setup;
let notice = "";
let isDrawDue = false;

/** @type {Ask} */
async function ask(request, quietly = false) {
  if (!(player.playing && ["play", "step"].includes(request.do))) clearMessage();
  const reply = await sayingIfSlow(connection.send(request));
  if (reply.setup) {
    setup = reply.setup;
    agentPanel.show(setup);
    worldPanel.show(setup);
    byId("undo", HTMLButtonElement).disabled = !setup.can_undo;
    // The address always restores this world, in a duplicated tab or after the server restarts.
    if (location.hash !== `#${setup.link}`) history.replaceState(null, "", `#${setup.link}`);
    setUsable(true);
  }
  if (reply.frame) {
    frame = reply.frame;
    player.show(frame);
    const news = frame.sides.find((side) => side.notice)?.notice ?? "";
    if (news && news !== notice) say(news);
    notice = news;
    redraw();
  }
  if (reply.error && !quietly) say(reply.error, true);
  return reply;
}

function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    if (setup && frame) draw(setup, frame);
  });
}

/** @param {Setup} setup @param {Frame} frame */
function draw({ world, forms }, frame) {
  document.body.classList.toggle("comparing", frame.sides.length > 1);
  for (const board of boards.splice(frame.sides.length)) board.remove();
  while (boards.length < frame.sides.length) boards.push(new Board(boards.length, ask, redraw));
  const room = byId("boards");
  const isWide = world.columns / world.rows > room.clientWidth / room.clientHeight;
  room.classList.toggle("one-above-the-other", isWide);
  const look = showLook(frame);
  for (const [side, board] of boards.entries()) {
    board.show(world, forms[side].title, frame.sides[side], look);
  }
  showCharts(frame);
  showReports(frame, player.playing);
}

setUsable(false);
startTheme(redraw);
startTools(ask);
startSharing(ask, () => player.stop());
byId("view").addEventListener("change", redraw);
// What is unfolded may lie below the edge of its panel.
byId("settings").addEventListener(
  "toggle",
  ({ target }) => {
    if (target instanceof HTMLDetailsElement) target.scrollIntoView({ block: "nearest" });
  },
  true,
);
new ResizeObserver(redraw).observe(byId("charts"));
addEventListener("hashchange", () => ask({ do: "follow", link: location.hash.slice(1) }));

const { tab, error } = await ask({ do: "open", link: location.hash.slice(1) });
if (!setup && error) sayGone(sentence(error));
keepAcrossReload(() => ({ tab, playing: player.playing }));
if (before.playing && tab === before.tab) player.play();
