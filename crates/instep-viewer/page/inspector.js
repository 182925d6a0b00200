// The selected entity's panels and fields; and the variables and commands, which are always shown.

import { go, parseId } from "./address.js";
import { $, count, facts, foldButton, h, onClick, show } from "./dom.js";
import { Fields } from "./fields.js";
import { linked } from "./links.js";

const section = (title, ...content) => h("section", null, h("h2", null, title), content);

function tree(branches) {
  const top = h("div", { class: "tree" });
  const above = [{ depth: -1, element: top }];
  for (const { depth, name, detail, is_lit } of branches) {
    while (above.at(-1).depth >= depth) above.pop();
    const label = h("span", { class: "name", title: name }, name);
    const node = h("div", { class: "node" }, label, h("span", { class: "detail", title: detail }, detail));
    const element = h("li", { class: is_lit && "lit", "aria-current": is_lit && "step" }, node);
    (above.at(-1).list ??= above.at(-1).element.appendChild(h("ul"))).append(element);
    above.push({ depth, element });
  }
  return top;
}

function panel({ title, branches, facts: pairs }) {
  const pair = ([label, value]) => h("div", null, h("dt", null, label), h("dd", null, linked(value)));
  return section(
    title,
    branches.length > 0 && tree(branches),
    pairs.length > 0 && h("dl", { class: "pairs" }, pairs.map(pair)),
  );
}

export class Inspector {
  #player;
  #components = new Fields(true);
  #variables = new Fields(false);
  /** The field that the table of differences led to, and whether it has been scrolled to. */
  #sought = null;

  constructor(player, select) {
    this.#player = player;
    const input = $("#id");
    input.addEventListener("input", () => input.setCustomValidity(""));
    $("#find").addEventListener("submit", (event) => {
      event.preventDefault();
      const [id, text] = [parseId(input.value), input.value.trim()];
      input.setCustomValidity(id === null && /^#?[-\d.]+$/.test(text) ? "An Id is a whole number, from 1" : "");
      if (!input.reportValidity()) return;
      if (id === null && text) go({ list: "", find: text, from: 0 });
      else select(id);
      input.value = player.request.id ?? "";
      input.blur();
    });
    for (const [pane, fields] of [
      [$("#entity"), this.#components],
      [$("#always"), this.#variables],
    ]) {
      onClick(pane, "button.name", (button) => {
        fields.toggle(button);
        this.#render();
      });
    }
    let id, shownId;
    player.on("change", () => {
      if (id !== player.request.id) {
        input.value = (id = player.request.id) ?? "";
        input.setCustomValidity("");
      }
      if (!player.frame) return;
      if (shownId !== player.frame.id) $("#entity").scrollTop = 0;
      shownId = player.frame.id;
      this.#render();
    });
  }

  /** Opens a field of an entity, or with a null id of a singleton, and scrolls to it. */
  lead(id, path) {
    this.#sought = { id, path, isNew: true };
    (id === null ? this.#variables : this.#components).uncover(path);
    if (id === null) $("#always").classList.remove("folded");
    if (this.#player.frame) this.#render();
  }

  #fields(fields, roots, id) {
    const { frame, about, sideIndex } = this.#player;
    const others = frame.differences
      .filter((difference) => difference.id === id)
      .map(({ path, values }) => {
        const other = 1 - sideIndex;
        return {
          path,
          name: about.evidence.sides[other].name,
          text: values[other],
          isAlone: values[sideIndex] === null,
        };
      });
    const sought = frame.sides.length > 1 && this.#sought?.id === id ? this.#sought.path : null;
    return fields.render(roots, others, sought, about.has_index ? (id ?? "") : null);
  }

  /** With two sides, a title says whose state it heads. */
  #titled(title) {
    const { frame, about, side, sideIndex } = this.#player;
    if (frame.sides.length > 1)
      return [title, h("span", { class: "faint" }, ` of ${about.evidence.sides[sideIndex].name}`)];
    return [title, side.tick !== frame.tick && h("span", { class: "faint" }, ` at tick ${side.tick}`)];
  }

  #entity() {
    const { frame, side, request, isBehind } = this.#player;
    const empty = (text) => h("p", { class: "empty" }, text);
    if (isBehind) return empty(request.id === null ? "Nothing is selected." : `Waiting for #${request.id}…`);
    if (!side) return empty("There is no state to inspect.");
    if (frame.id === null) return empty(`Click ${side.picture ? "something on the map" : "a row"}, or enter an Id.`);
    if (!side.entity) return empty(`There is no entity #${frame.id} at tick ${side.tick}.`);
    // A tree comes right after the game's own panel, where its running leaf is in sight.
    const [own, ...others] = side.panels;
    const hasTree = ({ branches }) => branches.length > 0;
    return [
      [own, ...others.filter(hasTree), ...others.filter((other) => !hasTree(other))].filter(Boolean).map(panel),
      section(this.#titled("Fields"), this.#fields(this.#components, side.entity, frame.id)),
    ];
  }

  #render() {
    const { frame, side, about } = this.#player;
    const commands = frame.commands.map(([player, text]) => [player, h("code", null, linked(text))]);
    if (frame.more_commands) commands.push(["", `and ${count(frame.more_commands)} more`]);
    const marks = about.marks.filter(({ tick }) => tick === frame.tick).map(({ kind, text }) => [kind, text]);
    show($("#entity"), this.#entity());
    show(
      $("#always"),
      foldButton("the variables"),
      side && section(this.#titled("Lockstep variables"), this.#fields(this.#variables, side.variables, null)),
      marks.length > 0 && section("Marks in this tick", facts(marks)),
      commands.length > 0 && section("Commands in this tick", facts(commands)),
    );
    const found = this.#sought?.isNew && $("#inspector .sought");
    if (!found) return;
    this.#sought.isNew = false;
    found.scrollIntoView({ block: "center" });
  }
}
