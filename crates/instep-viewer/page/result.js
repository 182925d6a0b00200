// The outcome, and the score that explains it.

import { $, count, foldButton, h, show } from "./dom.js";
import { plotButton, tickLink } from "./links.js";

function table({ sides, rows }, when, canPlot) {
  const row = ([label, numbers]) =>
    h(
      "tr",
      null,
      h("th", null, label, canPlot && plotButton("score", label)),
      numbers.map((number) => h("td", null, count(number))),
    );
  const heading = h(
    "tr",
    null,
    [when, ...sides].map((side) => h("th", null, side)),
  );
  return h("table", { class: "score" }, h("thead", null, heading), h("tbody", null, rows.map(row)));
}

export function bindResult(player, index) {
  const { about } = player;
  if (about.evidence) return;
  const pane = $("#result");
  player.on("change", () => {
    const { status } = index;
    const isPlayed = status?.progress.is_done && !status.progress.failure;
    // What the file says stands until its ticks have been played.
    const outcome = status?.outcome ?? (isPlayed ? null : about.outcome);
    const now = player.side?.score;
    const score = status?.score ?? now;
    pane.hidden = !(outcome || score || about.has_index);
    const isKnown = isPlayed || !about.has_index;
    const undecided = isKnown
      ? `Not decided by tick ${about.last}`
      : `The outcome is not known${status?.progress.is_done ? "" : " yet"}`;
    const at = (tick) => (about.first < about.last && tick >= about.first ? tickLink(tick) : String(tick));
    const isDecided = outcome && outcome.tick !== null;
    const main = now?.rows[0];
    show(
      pane,
      foldButton("the score"),
      h("h2", { class: outcome ? "outcome" : "outcome faint" }, outcome?.text ?? undecided),
      h("p", { class: "faint" }, isDecided && ["Decided at tick ", at(outcome.tick), ". "], score?.rule),
      score && table(score, score.tick === outcome?.tick ? "final score" : `at tick ${score.tick}`, about.has_index),
      isDecided &&
        score &&
        score.tick < outcome.tick &&
        h("p", { class: "warning" }, "This is not the final score yet."),
      main &&
        now.tick !== score.tick &&
        h(
          "p",
          { class: "so-far" },
          h("span", { class: "faint" }, `${main[0]} at tick ${now.tick}: `),
          main[1].map(count).join(" – "),
        ),
    );
  });
}
