// The timeline: its controls, and its marks for commands and desyncs.

import { seekTyped } from "./address.js";
import { $, contextOf, h, onClick, show } from "./dom.js";
import { SPEEDS } from "./player.js";

/** The least room for a number on the ruler. */
const LABEL_PIXELS = 70;
const MARK_CLASSES = new Map([
  ["desync", "desync"],
  ["tie", "desync"],
  ["fault", "fault"],
]);

function clock(ticks, rate) {
  const seconds = Math.floor(ticks / rate);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** A ruler; a bar for ticks with commands, as high as their share there; a dot for a keyframe. */
function drawTrack(canvas, { first, last, commands, keyframes }) {
  const [context, width, height] = [contextOf(canvas), canvas.clientWidth, canvas.clientHeight];
  const column = (tick) => Math.min(Math.floor(((tick - first) / (last - first)) * width), width - 1);
  const least = Math.max(((last - first) * LABEL_PIXELS) / width, 1);
  const step = [1, 2, 5, 10]
    .map((round) => round * 10 ** Math.floor(Math.log10(least)))
    .find((round) => round >= least);
  context.font = "10px system-ui, sans-serif";
  for (let tick = Math.ceil(first / step) * step; column(tick) < width - LABEL_PIXELS / 2; tick += step) {
    Object.assign(context, { fillStyle: "#2e3745" }).fillRect(column(tick), 0, 1, height);
    Object.assign(context, { fillStyle: "#9aa5b5" }).fillText(tick, column(tick) + 7, 11);
  }
  keyframes.forEach((tick) => context.fillRect(column(tick) - 1, 0, 3, 3));
  const busy = new Uint32Array(width);
  commands.forEach((tick) => busy[column(tick)]++);
  const ticksEach = Math.ceil((last - first) / width);
  context.fillStyle = "#8296b8";
  const thickness = width > 4 * (last - first) ? 3 : 1;
  busy.forEach((ticks, x) => {
    if (ticks) context.fillRect(x - (thickness >> 1), height, thickness, -5 - 7 * Math.min(ticks / ticksEach, 1));
  });
}

export function bindTimeline(player) {
  const { first, last, rate, marks } = player.about;
  if (first === last) return;
  $("#timeline").hidden = false;
  const [scrub, field, speed, canvas] = ["#scrub", "#tick", "#speed", "#track canvas"].map($);
  const share = (tick) => (Math.min(Math.max(tick, first), last) - first) / (last - first);

  Object.assign(scrub, { min: first, max: last });
  scrub.addEventListener("input", () => player.seek(scrub.valueAsNumber));
  field.addEventListener("focus", () => field.select());
  field.addEventListener("keydown", ({ key }) => key === "Enter" && field.blur());
  field.addEventListener("change", () => {
    seekTyped(field.value);
    field.value = player.request.tick;
  });
  show(
    speed,
    SPEEDS.map((value) => h("option", { value }, `${value}×`)),
  );
  speed.addEventListener("change", () => {
    player.setSpeed(Number(speed.value));
    speed.blur();
  });

  for (const { tick, kind, text } of marks) {
    const title = `${kind} at tick ${tick}: ${text}`;
    const button = h("button", { class: MARK_CLASSES.get(kind), title, "aria-label": title, "data-tick": tick });
    button.style.left = `${100 * share(tick)}%`;
    $("#marks").append(button);
  }
  onClick($("#marks"), "button", (button) => player.seek(Number(button.dataset.tick)));

  new ResizeObserver(() => canvas.clientWidth && drawTrack(canvas, player.about)).observe(canvas);

  player.on("change", () => {
    const { tick } = player.request;
    scrub.value = tick;
    speed.value = player.speed;
    if (document.activeElement !== field) field.value = tick;
    const elapsed = clock(tick, rate).padStart(clock(last, rate).length, "\u00a0");
    show($("#length"), `/ ${last}`, h("span", { class: "elapsed" }, ` · ${elapsed}`));
    $('[data-act="play"]').setAttribute("aria-pressed", player.isPlaying);
  });
}
