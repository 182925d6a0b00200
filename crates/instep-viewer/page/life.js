// The selected entity over the whole match: its birth, its end, its attackers and its events.

import { $, choice, count, facts, h, onClick, pager, show } from "./dom.js";
import { Question } from "./index.js";
import { eventList, idLink, sentence, tickLink } from "./links.js";

/** How many attackers are named. */
const NAMED = 5;

/** The running leaves of the trees in some panels, each with the nodes above it. */
function running(panels) {
  return panels.flatMap(({ branches }) => {
    const lit = branches.filter(({ is_lit }) => is_lit);
    const above = [];
    return lit.flatMap(({ name, depth }, place) => {
      while (above.at(-1)?.depth >= depth) above.pop();
      above.push({ name, depth });
      const path = above.map((node) => node.name).join(" › ");
      return lit[place + 1]?.depth > depth ? [] : h("span", { class: "leaf", title: path }, name);
    });
  });
}

export class Life {
  #player;
  #question;
  #id = null;
  /** The type that the list is narrowed to, and the first row of its page. */
  #type = "";
  #from = 0;
  /** Until the user turns the page, it is the one that has this tick. */
  #at = null;
  #isOpen = false;
  #walked = -1;
  /** What the list was last scrolled for. */
  #scrolled = null;

  constructor(player) {
    this.#player = player;
    this.#question = new Question(player, "events");
    onClick($("#summary"), "button", ({ value }) => {
      [this.#isOpen, this.#at] = [value === "life", player.request.tick];
      player.changed();
    });
    onClick($("#life"), "[data-from]", ({ dataset }) => this.#turn(this.#type, Number(dataset.from)));
    $("#life").addEventListener("change", (event) => this.#turn(event.target.value, 0));
    player.on("change", () => {
      const { id } = player.request;
      const isAlike = id === this.#id;
      if (!isAlike) [this.#id, this.#type, this.#from, this.#walked] = [id, "", 0, -1];
      if (!isAlike) this.#at = player.request.tick;
      this.#question.ask(id && { id, types: this.#type, from: this.#from, at: this.#at }, isAlike);
      // In a large match, the attackers are known only once the entity's own ticks have been played.
      const [before, tick] = [this.#walked, player.frame?.tick];
      this.#walked = this.#question.answer?.walked ?? before;
      if (before < tick && tick <= this.#walked) player.refresh();
      this.#render();
    });
  }

  /** The first tick whose state lacks the selection, if that is known. */
  get died() {
    return this.#question.answer?.died ?? null;
  }

  /** Shows the state, and not the list of events. */
  close() {
    this.#isOpen = false;
  }

  #turn(type, from) {
    [this.#type, this.#from, this.#at] = [type, from, null];
    $("#life .rows").scrollTop = 0;
    this.#player.changed();
  }

  #span({ born, died, last, is_done, until }) {
    const id = this.#id;
    // They come latest first, and the game's own word on a death is the last to be said.
    const cause = last.find(({ target }) => target === id) ?? last[0];
    const end = died !== null && [
      "tick ",
      tickLink(died, id),
      cause && [": ", sentence(cause)],
      born < died && h("span", { class: "faint" }, " (last seen at ", tickLink(died - 1, id), ")"),
    ];
    const known = until === null ? "still there at the last tick" : `not known: the index stops at tick ${until}`;
    const unended = is_done ? known : "not found yet";
    return [
      ["born", [born === this.#player.about.first ? "at the start, tick " : "tick ", tickLink(born, id)]],
      ["end", end || h("span", { class: "faint" }, unended)],
    ];
  }

  #render() {
    const { frame, side, request, about } = this.#player;
    const isShown = this.#id !== null && frame?.id === this.#id;
    const answer = this.#question.answer;
    const life = answer && answer.born !== null ? answer : null;
    const leaves = isShown ? running(side?.panels ?? []) : [];
    const attacker = ([id, times], place) => [place > 0 && ", ", idLink(id), times > 1 && ` ×${times}`];
    const lately = h("span", { class: "faint" }, frame?.attackers.length > NAMED && " and others", " in the last 2 s");
    const rows = [
      ...(life ? this.#span(life) : []),
      ...(isShown && frame.attackers.length
        ? [["attacked by", [frame.attackers.slice(0, NAMED).map(attacker), lately]]]
        : []),
      ...(leaves.length ? [["running", leaves]] : []),
    ];
    const isGone = isShown && !side?.entity;
    const isOpen = life !== null && (this.#isOpen || isGone);
    const events = life?.counts.reduce((sum, [, number]) => sum + number, 0);
    // An entity that is there has a life, even before the index says so.
    const hasTabs = about.has_index && (life !== null || (isShown && !isGone));
    const tabs = [choice("state", "State", !isOpen), choice("life", life ? `Life (${count(events)})` : "Life", isOpen)];
    $("#summary").hidden = !rows.length && !hasTabs;
    show($("#summary"), facts(rows), hasTabs && !isGone && h("span", { class: "choice" }, tabs));
    $("#entity").hidden = isOpen && !isGone;
    $("#life").hidden = !isOpen;
    if (!isOpen) return void (this.#scrolled = null);
    const option = ([key, number]) => h("option", { value: key }, `${key} (${count(number)})`);
    const select = h(
      "select",
      { "aria-label": "Type of event" },
      h("option", { value: "" }, "All its events"),
      life.counts.map(option),
    );
    show(
      $("#life"),
      h("nav", null, select, pager(life)),
      h(
        "div",
        { class: "rows" },
        eventList(life.events, request.tick, this.#id),
        !life.is_done && h("p", { class: "faint" }, "Looking for more…"),
        life.is_done && !life.is_whole && h("p", { class: "warning" }, "It has more events than can be kept."),
      ),
    );
    $("#life select").value = this.#type;
    this.#scrollToNow(`${this.#id} ${request.tick} ${life.events.length > 0}`);
  }

  /** The list follows the tick, and otherwise stays where the user has scrolled it. */
  #scrollToNow(place) {
    if (place === this.#scrolled) return;
    this.#scrolled = place;
    const list = $("#life .rows");
    const latest = [...list.querySelectorAll("li:not(.later)")].at(-1);
    if (!latest) return list.scrollTo(0, 0);
    const [{ top, bottom }, pane] = [latest, list].map((element) => element.getBoundingClientRect());
    if (top < pane.top || bottom > pane.bottom) list.scrollTop += bottom - pane.bottom + pane.height / 4;
  }
}
