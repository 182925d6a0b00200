// All that a key or a button can do, and the help that lists it.

import { go } from "./address.js";
import { $, facts, h, show } from "./dom.js";
import { SPEEDS } from "./player.js";

const PAN_PIXELS = 80;
const ZOOM_FACTOR = 1.6;
const KEY_NAMES = { " ": "Space", Escape: "Esc", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const TIMELINE = [
  ["bar", "commands"],
  ["small dot", "a keyframe"],
  ["◆", "a desync"],
  ["▲", "a fault"],
  ["●", "a mark of the host's own"],
  ["a lane above", "the events of a type whose box you have checked"],
];
const nameOf = (key) =>
  key
    .replace(/ |Escape|Arrow\w+/, (found) => KEY_NAMES[found])
    .replace("+←", " ←")
    .replace("+→", " →");

/** @typedef {[key: string, button: string | null, run: () => void]} Action */
/** @typedef {[help: string, ...actions: Action[]]} Row */

/** @returns {Row[]} */
function table(player, map, index) {
  const { about, request } = player;
  const by = (ticks) => () => player.seek(request.tick + ticks);
  const before = (ticks) => () => player.seek(ticks.findLast((tick) => tick < request.tick) ?? request.tick);
  const after = (ticks) => () => player.seek(ticks.find((tick) => tick > request.tick) ?? request.tick);
  const pace = (steps) => () => player.setSpeed(SPEEDS[SPEEDS.indexOf(player.speed) + steps] ?? player.speed);
  const pan = (across, down) => () => map.pan(across * PAN_PIXELS, down * PAN_PIXELS);
  const marks = about.marks.map(({ tick }) => tick);
  /** @type {Row[]} */
  const timeline = [
    ["Play or pause", [" ", "play", () => player.toggle()]],
    ["One tick", ["ArrowLeft", "back", by(-1)], ["ArrowRight", "step", by(1)]],
    ["One second", ["Shift+ArrowLeft", null, by(-about.rate)], ["Shift+ArrowRight", null, by(about.rate)]],
    ["Start, end", ["Home", "start", by(-Infinity)], ["End", "end", by(Infinity)]],
    ["Slower, faster", ["ArrowDown", null, pace(-1)], ["ArrowUp", null, pace(1)]],
    ["Previous, next command", [",", null, before(about.commands)], [".", null, after(about.commands)]],
    ["Previous, next ◆ ▲ or ●", ["[", null, before(marks)], ["]", null, after(marks)]],
    ["Previous, next keyframe", ["{", null, before(about.keyframes)], ["}", null, after(about.keyframes)]],
  ];
  const jump = (back) => () => index.jump(request.marks, back);
  /** @type {Row[]} */
  const events = [["Previous, next event of the checked types", ["p", null, jump(true)], ["n", null, jump(false)]]];
  const nextSide = () => player.want({ side: request.side === null ? 0 : request.side === 0 ? 1 : null });
  /** @type {Row[]} */
  const sides = [["Both sides, or one", ["b", null, nextSide]]];
  return [
    ...(about.first < about.last ? timeline : []),
    ...(about.has_index ? events : []),
    ["Pan", ["w", null, pan(0, 1)], ["a", null, pan(1, 0)], ["s", null, pan(0, -1)], ["d", null, pan(-1, 0)]],
    ["Zoom", ["-", "zoom-out", () => map.zoom(1 / ZOOM_FACTOR)], ["+", "zoom-in", () => map.zoom(ZOOM_FACTOR)]],
    ["Fit the map", ["0", "fit", () => map.fit()]],
    ["Follow the selection", ["f", "follow", () => map.follow(!map.isFollowing)]],
    ["Map or entities", ["e", null, () => player.showList(request.list === null)]],
    ...(about.evidence ? sides : []),
    ["Enter an Id, or a search", ["/", null, () => $("#id").select()]],
    ["Clear the selection", ["Escape", "deselect", () => go({ id: null })]],
    ["This help", ["?", "help", () => $("#help").showModal()]],
  ];
}

export function bindActions(player, map, index) {
  const rows = table(player, map, index);
  const actions = rows.flatMap(([, ...listed]) => listed);
  const byKey = new Map(actions.map(([key, , run]) => [key, run]));
  byKey.set("=", byKey.get("+"));
  for (const [key, name, run] of actions) {
    const button = name && $(`[data-act="${name}"]`);
    if (!button) continue;
    button.title = `${button.ariaLabel ?? button.textContent} (${nameOf(key)})`;
    button.addEventListener("click", run);
  }

  // A button that was clicked gives the focus back, so that Space plays and does not click again.
  document.addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
  });
  addEventListener("keydown", (event) => {
    const { key } = event;
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.metaKey || (event.ctrlKey !== event.altKey && !/^[[\]{}]$/.test(key)) || $("#help").open) return;
    if (target.matches("input:not([type=range])")) return void (key === "Escape" && target.blur());
    if ((target.matches("select") && /^(Arrow| |Home|End)/.test(key)) || (target.matches("button") && key === " "))
      return;
    const run = (event.shiftKey && byKey.get(`Shift+${key}`)) || byKey.get(key.length === 1 ? key.toLowerCase() : key);
    if (!run) return;
    event.preventDefault();
    run();
  });

  const hasTimeline = player.about.first < player.about.last;
  const keys = rows.map(([words, ...listed]) => [listed.map(([key]) => h("kbd", null, nameOf(key))), words]);
  const section = (title, pairs) => h("section", null, h("h2", null, title), facts(pairs));
  show(
    $("#help-text"),
    section("Keys", keys),
    h("div", null, section("This file", player.about.facts), hasTimeline && section("On the timeline", TIMELINE)),
  );
}
