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

/** Calls `handle` with the element that matches `selector`, for each click within one. A click that
 * opens a link elsewhere is left to the browser. */
export function onClick(parent, selector, handle) {
  parent.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    const isElsewhere = event.target.closest("a") && (event.ctrlKey || event.metaKey || event.shiftKey);
    if (!element || isElsewhere) return;
    event.preventDefault();
    handle(element, event);
  });
}

/** Text in which what is between backticks is set as code. */
export const prose = (text) =>
  text.split(/`([^`]*)`/).map((piece, place) => (place % 2 ? h("code", null, piece) : piece));

/** A button that folds its pane down to the heading, and opens it again. */
export const foldButton = (name) =>
  h("button", { class: "fold", "aria-label": `Fold or open ${name}`, title: `Fold or open ${name}` });

/** One of a group of buttons, of which one is pressed. */
export const choice = (value, text, isOn) => h("button", { value, "aria-pressed": String(isOn) }, text);

/** Which rows of a long list are shown, and buttons whose `data-from` is another page's first row. */
export function pager({ total, from, page }) {
  const [last, until] = [Math.floor((total - 1) / page) * page, Math.min(from + page, total)];
  const turn = (label, text, to) => h("button", { "aria-label": label, "data-from": to, disabled: to === from }, text);
  return [
    h("span", { class: "faint range" }, total ? `${count(from + 1)}–${count(until)} of ${count(total)}` : "none"),
    total > page &&
      h(
        "span",
        { class: "choice" },
        turn("First page", "«", 0),
        turn("Previous page", "‹", Math.max(from - page, 0)),
        turn("Next page", "›", Math.min(from + page, last)),
        turn("Last page", "»", last),
      ),
  ];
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
