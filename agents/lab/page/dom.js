// Making and finding elements. Text only ever becomes text nodes, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page has no #${id}.`);
  return /** @type {Kind} */ (element);
}

/** The checked radio button of a group. @param {string} name */
export function chosen(name) {
  return /** @type {HTMLInputElement} */ (document.querySelector(`[name=${name}]:checked`));
}

/** Spares the browser a layout when nothing is new. @param {Node} node @param {string} text */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {string[]} headings @param {(Node | string)[][]} rows */
export function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((text) => make("th", {}, text)));
  const body = rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", {}, cell))));
  return make("table", {}, head, ...body);
}

/** The letter that tells two agents apart. @param {number} side */
export function badge(side) {
  return make("span", { class: "badge", "data-side": `${side}` }, "AB".charAt(side));
}

/**
 * A cleared canvas that is sharp on any screen, and is drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function freshPen(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = "round";
  pen.lineJoin = "round";
  return pen;
}
