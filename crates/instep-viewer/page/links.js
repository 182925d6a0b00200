// Links to entities, ticks and plots. Each is a whole address, so that it opens in a new tab too.

import { go, hrefOf } from "./address.js";
import { h, onClick } from "./dom.js";

/** With no id, the selection stays; with no tick, the tick. */
function link(text, { id = undefined, tick = undefined }, title) {
  return h("a", { href: hrefOf({ id, tick }), "data-id": id, "data-tick": tick, title }, text);
}

export const idLink = (id, tick) => link(`#${id}`, { id, tick });

export const tickLink = (tick, id, title) => link(String(tick), { id, tick }, title);

/** Text in which each `#42` outside quotes leads to that entity. One that was cut, `#4…`, does not. */
export function linked(text) {
  const pieces = text.split(/("(?:[^"\\]|\\.)*"?|#[1-9]\d*\b…?)/).filter(Boolean);
  return pieces.map((piece) => (/^#[1-9]\d*$/.test(piece) ? idLink(piece.slice(1)) : piece));
}

/** An event's words, in which each entity that it names leads to that entity in its tick. */
export function sentence({ text, ids, tick }) {
  return text
    .split(/(#\d+)/)
    .map((piece) => (piece[0] === "#" && ids.includes(piece.slice(1)) ? idLink(piece.slice(1), tick) : piece));
}

/** The entity that an event is most about. */
export const subjectOf = ({ target, ids }) => target ?? ids[0];

/** Events, each with a link to its tick. That link selects `id`, or else the event's own subject. */
export function eventList(events, now, id) {
  const row = (event) =>
    h(
      "li",
      { "data-type": event.key, title: event.key, class: event.tick === now ? "now" : event.tick > now && "later" },
      tickLink(event.tick, id ?? subjectOf(event)),
      h("span", null, sentence(event)),
    );
  return h("ol", { class: "log" }, events.map(row));
}

/** `owner` is an entity's Id, "" for the singletons, or "score". */
export function plotButton(owner, path) {
  const icon = h("svg", { viewBox: "0 0 16 16" }, h("path", { d: "M1 13l4-6 4 3 6-8" }));
  const label = `Plot ${path} over the match`;
  return h("button", { class: "plot", "data-plot": `${owner}:${path}`, "aria-label": label, title: label }, icon);
}

/** `select` is called with the id and the tick of a link to an entity. */
export function bindLinks(player, select) {
  onClick(document, "a[data-id], a[data-tick]", ({ dataset }) => {
    const tick = dataset.tick && Number(dataset.tick);
    if (dataset.id) select(dataset.id, tick);
    else go({ tick });
  });
  onClick(document, "[data-plot]", ({ dataset }) => player.want({ plot: dataset.plot || null }));
}
