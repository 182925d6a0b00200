// What frames the stage: the file's name, the tick and its hash, notices, and the choice of view.

import { $, choice, h, onClick, prose, show } from "./dom.js";
import { Refused } from "./wire.js";

function explain(failure) {
  if (failure instanceof Refused)
    return "Another viewer has taken this port, so this page can show no more. Open the address that `view` printed last.";
  return `The viewer's server does not answer (${failure.message}). Is it still running? The page keeps trying.`;
}

export function bindStatus(player, index) {
  const { name, kind, game, notices, evidence } = player.about;
  document.title = `${name} · instep`;
  show($("#file"), name);
  show($("#kind"), `${kind} of ${game}`);
  onClick($("#views"), "button", ({ value }) => player.showList(value === "list"));
  onClick($("#sides"), "button", ({ value }) => player.want({ side: value === "" ? null : Number(value) }));

  const figure = (label, value) => h("span", null, h("span", { class: "faint" }, `${label} `), h("code", null, value));
  player.on("change", () => {
    const { frame, side, request, reached, failure, said } = player;
    document.body.setAttribute("aria-busy", String(player.isBusy || index.jumpsUnderWay > 0));
    document.body.classList.toggle("lost", failure !== null);
    $("#story").hidden = !(player.about.has_index || (!evidence && (player.about.outcome || side?.score)));
    $("#seeking").hidden = reached === null || player.isPlaying;
    if (reached !== null) show($("#seeking"), `Seeking tick ${request.tick}: at ${reached}`);
    show(
      $("#notices"),
      [failure && explain(failure), ...notices, ...(frame?.notices ?? [])].map(
        (text) => text && h("p", { class: "notice" }, prose(text)),
      ),
    );
    show($("#said"), said);
    if (!frame) return;

    $("#blank").hidden = side !== null;
    const hasSides = frame.sides.length > 1;
    const hashes = hasSides
      ? evidence.sides.map((one) => [one.name, one.hash ?? "no hash"])
      : [["hash", frame.hash ?? "unknown"]];
    show(
      $("#now"),
      figure("tick", frame.tick),
      hashes.map(([label, hash]) => figure(label, hash)),
    );
    show(
      $("#views"),
      side?.has_map && [choice("map", "Map", !side.list), choice("list", "Entities", Boolean(side.list))],
    );
    const sides = hasSides && evidence.sides.map((one, place) => choice(place, one.name, request.side === place));
    show($("#sides"), sides && [choice("", "Both", request.side === null), sides]);
  });
}
