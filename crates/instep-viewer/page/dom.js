// Makes and updates elements. Text only ever becomes a text node, so no name is read as markup.

const SHAPES = new Set(["svg", "circle", "rect", "path"]);

export const $ = (selector) => document.querySelector(selector);

export const count = (number) => number.toLocaleString("en");

/** An element. Attributes and children that are null, undefined or false are left out. */
export function h(tag, attributes, ...children) {
  const isShown = (value) => value != null && value !== false;
  const element = SHAPES.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (isShown(value)) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (isShown(child)) element.append(child);
  }
  return element;
}

/** Gives `parent` these children by changing those it has, so that a click, the focus and a
 * text selection outlast a frame. */
export function show(parent, ...children) {
  update(parent, h("div", null, children));
}

function update(parent, model) {
  const [olds, news] = [[...parent.childNodes], [...model.childNodes]];
  news.forEach((wanted, place) => {
    const old = olds[place];
    if (!old) parent.append(wanted);
    else if (old.nodeName !== wanted.nodeName) old.replaceWith(wanted);
    else if (old.nodeType === Node.TEXT_NODE) updateText(old, wanted.data);
    else {
      updateAttributes(old, wanted);
      update(old, wanted);
    }
  });
  olds.slice(news.length).forEach((old) => old.remove());
}

function updateText(node, text) {
  if (node.data !== text) node.data = text;
}

function updateAttributes(element, model) {
  for (const name of element.getAttributeNames()) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/** Calls `handle` with the element that matches `selector`, for each click within one. */
export function onClick(parent, selector, handle) {
  parent.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    if (!element) return;
    event.preventDefault();
    handle(element);
  });
}

export const idLink = (id) => h("a", { href: `#id=${id}`, "data-id": id }, `#${id}`);

/** Text in which each `#42` outside quotes leads to that entity. One that was cut, `#4…`, does not. */
export function linked(text) {
  const pieces = text.split(/("(?:[^"\\]|\\.)*"?|#[1-9]\d*\b…?)/).filter(Boolean);
  return pieces.map((piece) => (/^#[1-9]\d*$/.test(piece) ? idLink(piece.slice(1)) : piece));
}

/** A list of labels and values. */
export function facts(pairs) {
  return h(
    "dl",
    { class: "facts" },
    pairs.map(([label, value]) => [h("dt", null, label), h("dd", null, value)]),
  );
}

/** Sizes a canvas's pixels to its box, and gives a context that draws in CSS pixels. */
export function contextOf(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}
