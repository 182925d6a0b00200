// State as nested fields, which open and close.

import { h } from "./dom.js";
import { linked, plotButton } from "./links.js";

/** Of the start that two values share, this much is shown. */
const CONTEXT_CHARS = 40;

const isNumber = ({ text }) => /^(-?\d[\d.]*|true|false)$/.test(text);

const isBelow = (path, above) => path.startsWith(above) && /^($|[.[])/.test(path.slice(above.length));

/** Two values, with what follows their common start marked in the first. */
export function contrasted(text, other) {
  if (text === null) return h("mark", null, "absent");
  const [ours, theirs] = [[...text], [...(other ?? "")]];
  let same = 0;
  while (same < ours.length && ours[same] === theirs[same]) same++;
  const start = ours.slice(Math.max(same - CONTEXT_CHARS, 0), same).join("");
  return [same > CONTEXT_CHARS && "…", start, h("mark", null, ours.slice(same).join(""))];
}

const theirs = ({ name, text }, ours) =>
  h(
    "div",
    { class: "other" },
    h("span", { class: "faint" }, text === null ? `in ${name} it is ` : `${name} has `),
    contrasted(text, ours),
  );

/** One list of fields. What is open stays so from tick to tick, and from entity to entity. */
export class Fields {
  #toggled = new Map();
  #opensRoots;

  constructor(opensRoots) {
    this.#opensRoots = opensRoots;
  }

  toggle(button) {
    this.#toggled.set(button.closest("li").dataset.path, button.getAttribute("aria-expanded") !== "true");
  }

  /** Lets the fields above a path open again. */
  uncover(path) {
    for (const closed of this.#toggled.keys()) if (isBelow(path, closed)) this.#toggled.delete(closed);
  }

  /** `others` has the fields that differ on the other side: each `path`, that side's `name`
   * and `text`, and whether only that side has it. `owner` is as for `plotButton`, or null for no plots. */
  render(roots, others, sought, owner) {
    const item = ({ step, text, fields, is_cut }, above) => {
      const path = above + step;
      const inside = others.filter((other) => isBelow(other.path, path));
      const other = inside.find((found) => found.path === path);
      const opensItself = inside.length ? !other : this.#opensRoots && !above;
      const isOpen = fields && (this.#toggled.get(path) ?? opensItself);
      const name = above ? step.replace(/^\./, "") : step;
      const value = other ? contrasted(text, other.text) : linked(text);
      const classes = [inside.length && "differs", path === sought && "sought"].filter(Boolean).join(" ");
      return h(
        "li",
        { "data-path": path, class: classes || null },
        h(
          "div",
          { class: "field" },
          h(
            fields ? "button" : "span",
            { class: "name", title: path, "aria-expanded": fields && String(isOpen) },
            name,
          ),
          // An open enum still has to say which variant it is.
          (!isOpen || !/^[{[]/.test(text)) && h("span", { class: "value" }, isOpen ? text.split(/ \{|\(/)[0] : value),
          owner !== null && (fields ?? [{ text }]).every(isNumber) && plotButton(owner, path),
        ),
        other && theirs(other, text),
        isOpen &&
          h(
            "ul",
            null,
            fields.map((field) => item(field, path)),
            is_cut && h("li", { class: "other faint" }, "… and more, which inspect --json lists"),
          ),
      );
    };
    const absent = ({ path, name, text }) =>
      h(
        "li",
        { "data-path": path, class: path === sought ? "differs sought" : "differs" },
        h("div", { class: "field" }, h("span", { class: "name", title: path }, path), contrasted(null)),
        theirs({ name, text }, null),
      );
    return h(
      "ul",
      { class: "fields" },
      others.filter((other) => other.isAlone).map(absent),
      roots.map((root) => item(root, "")),
    );
  }
}
