// The link to the server. Each request has one reply, and the next waits for it. So a slow page
// is sent no more frames than it can draw, and nothing trains once the tab has closed.

/** @import { Reply, Request } from "./types.js" */

const GONE =
  "The lab's server has stopped. Run maze-gym lab again, and this page will restore the world " +
  "and the settings.";
const OUR_CLOSING_CODES = 4000; // From here up, the server gives its reason.

export class Connection {
  #socket;
  /** @type {Promise<unknown>} */
  #turn;
  /** @type {(reply: Reply) => void} */
  #deliver = () => {};

  /** @param {string} tab Its name before a reload, if any. @param {(reason: string) => void} onGone */
  constructor(tab, onGone) {
    this.#socket = new WebSocket(`ws://${location.host}/socket?${new URLSearchParams({ tab })}`);
    this.#turn = new Promise((opened) => this.#socket.addEventListener("open", opened));
    this.#socket.binaryType = "arraybuffer";
    this.#socket.addEventListener("message", (event) => this.#deliver(unpack(event.data)));
    this.#socket.addEventListener("close", (event) =>
      onGone(event.code >= OUR_CLOSING_CODES ? event.reason : GONE),
    );
  }

  /** Once the server has gone, no reply comes. @param {Request} request */
  send(request) {
    /** @type {Promise<Reply>} */
    const reply = this.#turn.then(
      () =>
        new Promise((deliver) => {
          this.#deliver = deliver;
          this.#socket.send(JSON.stringify(request));
        }),
    );
    this.#turn = reply;
    return reply;
  }
}

/** The reverse of `pack` in wire.py. @param {ArrayBuffer} data @returns {Reply} */
function unpack(data) {
  const length = new DataView(data).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(data, 4, length));
  const numbers = new Float64Array(data, 4 + length);
  return JSON.parse(text, (_, value) => {
    if (value?.$array) return numbers.subarray(...value.$array);
    return value?.$number ? Number(value.$number) : value;
  });
}
