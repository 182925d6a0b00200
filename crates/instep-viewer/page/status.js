// What frames the stage: the file's name, the tick and its hash, notices, and the choice of view.

import { $, h, onClick, show } from "./dom.js";

export function bindStatus(player) {
  const { name, kind, game, notices, evidence } = player.about;
  document.title = `${name} · instep`;
  show($("#file"), name);
  show($("#kind"), `${kind} of ${game}`);
  onClick($("#views"), "button", ({ value }) => player.want({ list: value === "map" ? null : "", from: 0 }));
  onClick($("#sides"), "button", ({ value }) => player.want({ side: value === "" ? null : Number(value) }));

  const choice = (value, text, isOn) => h("button", { value, "aria-pressed": String(isOn) }, text);
  const figure = (label, value) => h("span", null, h("span", { class: "faint" }, `${label} `), h("code", null, value));
  player.on("change", () => {
    const { frame, side, request, reached, failure } = player;
    document.body.setAttribute("aria-busy", player.isBusy);
    $("#seeking").hidden = reached === null || player.isPlaying;
    if (reached !== null) show($("#seeking"), `Seeking tick ${request.tick}: at ${reached}`);
    const lost = failure === null ? [] : [`The viewer's server does not answer (${failure}). Is it still running?`];
    show(
      $("#notices"),
      [...lost, ...notices, ...(frame?.notices ?? [])].map((text) => h("p", { class: "notice" }, text)),
    );
    if (!frame) return;

    $("#blank").hidden = side !== null;
    const hasSides = frame.sides.length > 1;
    const hashes = hasSides ? evidence.sides.map((one) => [one.name, one.hash]) : [["hash", frame.hash ?? "unknown"]];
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
