// What stands over the timeline: a lane for each marked type of event, and the plot.

import { $, h, onClick, prose, show } from "./dom.js";
import { Question } from "./index.js";

/** The size of a graph in its own units. It is stretched to fit. */
const [WIDTH, HEIGHT] = [10000, 100];
/** A click finds a mark this many pixels away. */
const REACH_PIXELS = 8;

/** The first colours are those of the first two teams, so lanes take them last. */
export const laneColour = (place) => (place + 2) % 6;

const short = (number) => number.toLocaleString("en", { maximumFractionDigits: 3 });

const graph = (label, paths) =>
  h("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label }, paths);

/** What the server is asked for a plot that the request names as `owner:path`. */
function partsOf(plot) {
  const [, owner, path] = /^(score|\d{0,19}):(.+)$/s.exec(plot ?? "") ?? [];
  if (!path) return null;
  return owner === "score" ? { id: null, path: null, row: path } : { id: owner || null, path, row: null };
}

/** Each mark is as high as its count, by the root, so that a lone event shows beside a crowd. */
function lane({ key, marks }, place, across) {
  const most = Math.max(...marks.map(([, events]) => events));
  const d = marks.map(
    ([tick, events]) => `M${across(tick)} ${HEIGHT}v${-HEIGHT * (0.3 + 0.7 * Math.sqrt(events / most))}`,
  );
  return h(
    "div",
    { class: `lane line-${laneColour(place)}`, "data-type": key },
    graph(key, h("path", { d: d.join("") })),
    h("span", null, key),
  );
}

/** The plot's lines, and the least and the greatest of their values. */
function curves({ ticks, lines }, across) {
  const numbers = lines.flatMap(({ values }) => values).filter((value) => value !== null);
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const down = (value) => (most > least ? (HEIGHT * (most - value)) / (most - least) : HEIGHT / 2).toFixed(2);
  const step = (value, at, values) => {
    if (value === null) return "";
    return (values[at - 1] ?? null) === null
      ? `M${across(ticks[at])} ${down(value)}h0`
      : `H${across(ticks[at])}V${down(value)}`;
  };
  const paths = lines.map(({ values }, place) =>
    h("path", { class: `line-${place % 6}`, d: values.map(step).join("") }),
  );
  return [
    graph("Plot", paths),
    lines.length > 0 &&
      h(
        "div",
        { class: "axis faint" },
        [most, least].map((end) => h("span", null, short(end))),
      ),
  ];
}

function caption({ id, path, row }, answer, tick) {
  const { ticks = [], lines = [] } = answer?.plot ?? {};
  const { is_done, reached, failure } = answer?.progress ?? {};
  const at = tick > ticks.at(-1) ? -1 : ticks.findLastIndex((other) => other <= tick);
  const reading = ({ name, values }, place) =>
    h(
      "span",
      { class: `reading line-${place % 6}` },
      name !== path && `${name} `,
      h("b", null, values[at] == null ? "–" : short(values[at])),
    );
  const state = is_done
    ? (failure ?? (!lines.length && "It is never a number."))
    : `Reading the replay: tick ${reached ?? 0}`;
  return [
    h("span", null, id && `#${id} `, row ?? path),
    lines.map(reading),
    h("span", { class: "faint" }, state && prose(state)),
    h("button", { "data-plot": "", "aria-label": "Close the plot" }, "×"),
  ];
}

export function bindGraphs(player, index) {
  const { first, last, has_index } = player.about;
  if (!has_index || first === last) return;
  const across = (tick) => Math.round((WIDTH * (tick - first)) / (last - first));
  const plot = new Question(player, "plot");
  const marked = () => index.marked.map((key) => index.status?.types.find((type) => type.key === key));
  const [heading, drawing] = [h("div", { class: "caption" }), h("div", { class: "curves" })];
  $("#plot").append(heading, drawing);

  onClick($("#graphs"), ".lane, .curves", (element, { clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    const tick = first + ((clientX - left) / width) * (last - first);
    const ticks =
      marked()
        .find((type) => type?.key === element.dataset.type)
        ?.marks?.map(([at]) => at) ?? [];
    const nearest = ticks.toSorted((a, b) => Math.abs(a - tick) - Math.abs(b - tick))[0];
    player.seek((Math.abs(nearest - tick) * width) / (last - first) <= REACH_PIXELS ? nearest : Math.round(tick));
  });

  let drawn = {};
  player.on("change", () => {
    const { request } = player;
    const parts = partsOf(request.plot);
    plot.ask(parts);
    $("#plot").hidden = !parts;
    if (parts) show(heading, caption(parts, plot.answer, request.tick));
    if (drawn.plot !== plot.answer) show(drawing, plot.answer && curves(plot.answer.plot, across));
    if (drawn.status !== index.status || drawn.marks !== request.marks)
      show(
        $("#lanes"),
        marked().map((type, place) => type?.marks && lane(type, place, across)),
      );
    drawn = { plot: plot.answer, status: index.status, marks: request.marks };
    $("#playhead").style.left = `${(100 * across(request.tick)) / WIDTH}%`;
  });
}
