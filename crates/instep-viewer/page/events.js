// The types of event that the match has, and the events of the tick or of the marked types.

import { $, choice, count, h, onClick, pager, prose, show } from "./dom.js";
import { laneColour } from "./graphs.js";
import { Question } from "./index.js";
import { eventList, sentence, subjectOf, tickLink } from "./links.js";

const ENGINE = "instep.";
const isEngines = ({ key }) => key.startsWith(ENGINE);

function typeRow({ key, count: events, first, first_tick }, marked, isDone) {
  const jump = (way, text) => {
    const label = `${way === "back" ? "Previous" : "Next"} ${key}`;
    return h("button", { "data-jump": way, "aria-label": label, title: label, disabled: !events }, text);
  };
  const isMarked = marked.includes(key);
  const name = isEngines({ key }) ? [h("span", { class: "faint" }, ENGINE), key.slice(ENGINE.length)] : key;
  const mark = {
    class: `mark line-${laneColour(marked.indexOf(key))}`,
    role: "checkbox",
    "aria-checked": String(isMarked),
  };
  return h(
    "tr",
    { "data-type": key },
    h(
      "td",
      null,
      h(
        "button",
        {
          ...mark,
          title: `Mark ${key} on the timeline, for the keys n and p${first ? `. The first: ${first.text}` : ""}`,
        },
        name,
      ),
    ),
    h("td", null, events || isDone ? count(events) : "…"),
    h("td", null, first_tick !== null && tickLink(first_tick, first ? subjectOf(first) : undefined, first?.text)),
    h("td", null, jump("back", "‹"), jump("on", "›")),
  );
}

function bindTypes(player, index) {
  const pane = $("#types");
  const keyOf = (element) => element.closest("tr").dataset.type;
  onClick(pane, "button.mark", (button) => index.toggle(keyOf(button)));
  onClick(pane, "[data-jump]", (button) => index.jump(keyOf(button), button.dataset.jump === "back"));
  player.on("change", () => {
    const { first, last } = player.about;
    const { progress, notices = [], types = [] } = index.status ?? {};
    const reached = progress?.reached ?? first;
    // The game's own come first. That one of them never happened is worth knowing.
    const shown = [
      ...types.filter((type) => !isEngines(type)),
      ...types.filter((type) => isEngines(type) && type.count),
    ];
    const heading = h(
      "tr",
      null,
      ["Events in the match", progress?.is_done ? "count" : "so far", "first at", ""].map((text) =>
        h("th", null, text),
      ),
    );
    show(
      pane,
      h(
        "table",
        null,
        h("thead", null, heading),
        h(
          "tbody",
          null,
          shown.map((type) => typeRow(type, index.marked, progress.is_done)),
        ),
      ),
      !progress?.is_done &&
        h(
          "p",
          { id: "indexing", class: "faint" },
          h("progress", { max: Math.max(last - first, 1), value: reached - first }),
          `Indexing: tick ${reached} of ${last}`,
        ),
      [progress?.failure, ...notices].map((text) => text && h("p", { class: "warning" }, prose(text))),
    );
  });
}

/** Each type's events in one tick. The game's own come first, since they say the most. */
function ofTick({ events: groups, is_indexed }) {
  if (!groups.length)
    return h(
      "p",
      { class: "faint" },
      is_indexed ? "Nothing happened." : "None that are known: the index has not reached it.",
    );
  const group = ({ key, count: all, events }) => [
    h("h3", null, key, h("span", { class: "faint" }, ` × ${count(all)}`)),
    h(
      "ul",
      { "data-type": key },
      events.map((event) => h("li", null, sentence(event))),
      all > events.length &&
        h("li", { class: "faint" }, prose(`and ${count(all - events.length)} more, which \`events\` lists`)),
    ),
  ];
  return [...groups.filter((it) => !isEngines(it)), ...groups.filter(isEngines)].map(group);
}

function ofMarked(answer, { marks, tick }) {
  if (!marks)
    return h("p", { class: "faint" }, "Check a type's box above to list its events, and to mark them on the timeline.");
  return (
    answer && [
      !answer.is_whole &&
        h("p", { class: "warning" }, prose("There are too many to keep them all. `events` lists every one.")),
      eventList(answer.events, tick),
    ]
  );
}

function bindList(player) {
  const pane = $("#events");
  const log = new Question(player, "events");
  let [isLog, from, marks] = [false, 0, ""];
  onClick(pane, "nav button", ({ value, dataset }) => {
    if (dataset.from) from = Number(dataset.from);
    else isLog = value === "marked";
    pane.querySelector(".rows").scrollTop = 0;
    player.changed();
  });
  player.on("change", () => {
    const { frame, request } = player;
    const isAlike = marks === request.marks;
    if (!isAlike) [from, marks] = [0, request.marks];
    log.ask(isLog && marks ? { types: marks, from } : null, isAlike);
    if (!frame) return;
    const tabs = [choice("tick", `In tick ${frame.tick}`, !isLog), choice("marked", "All marked", isLog)];
    show(
      pane,
      h("nav", null, h("span", { class: "choice" }, tabs), isLog && marks && log.answer ? pager(log.answer) : null),
      h("div", { class: "rows" }, isLog ? ofMarked(log.answer, request) : ofTick(frame)),
    );
  });
}

export function bindEvents(player, index) {
  if (!player.about.has_index) return;
  $("#types").hidden = $("#events").hidden = false;
  bindTypes(player, index);
  bindList(player);
}
