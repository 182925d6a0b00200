// The timeline: its controls, and its marks for commands and desyncs.

import { parseTick } from "./address.js";
import { $, contextOf, h, onClick, show } from "./dom.js";
import { SPEEDS } from "./player.js";

const MARK_CLASSES = new Map([["desync", "desync"], ["tie", "desync"], ["fault", "fault"]]);

function clock(ticks, rate) {
  const seconds = Math.floor(ticks / rate);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function bindTimeline(player) {
  const { first, last, rate, commands, marks, keyframes } = player.about;
  if (first === last) return;
  $("#timeline").hidden = false;
  const [scrub, field, speed, canvas] = ["#scrub", "#tick", "#speed", "#track canvas"].map($);
  const share = (tick) => (Math.min(Math.max(tick, first), last) - first) / (last - first);

  Object.assign(scrub, { min: first, max: last });
  scrub.addEventListener("input", () => player.seek(scrub.valueAsNumber));
  field.addEventListener("change", () => {
    player.seek(parseTick(field.value) ?? player.wish.tick);
    field.blur();
    field.value = player.wish.tick;
  });
  show(speed, SPEEDS.map((value) => h("option", { value }, `${value}×`)));
  speed.addEventListener("change", () => player.setSpeed(Number(speed.value)));

  for (const { tick, kind, text } of marks) {
    const title = `${kind} at tick ${tick}: ${text}`;
    const button = h("button", { class: MARK_CLASSES.get(kind), title, "aria-label": title, "data-tick": tick });
    button.style.left = `${100 * share(tick)}%`;
    $("#marks").append(button);
  }
  onClick($("#marks"), "button", (button) => player.seek(Number(button.dataset.tick)));

  // A bar is as high as the share of its ticks that have commands.
  const draw = () => {
    const [context, width, height] = [contextOf(canvas), canvas.clientWidth, canvas.clientHeight];
    const column = (tick) => Math.min(Math.floor(share(tick) * width), width - 1);
    const busy = new Uint32Array(width);
    commands.forEach((tick) => busy[column(tick)]++);
    const ticksEach = Math.ceil((last - first) / width);
    context.fillStyle = "#62718a";
    busy.forEach((ticks, x) => {
      const bar = height * (0.2 + 0.4 * Math.min(ticks / ticksEach, 1));
      if (ticks) context.fillRect(x, height - bar, 1, bar);
    });
    context.fillStyle = "#9aa5b5";
    keyframes.forEach((tick) => context.fillRect(column(tick) - 1, 0, 3, 3));
  };
  new ResizeObserver(draw).observe(canvas);

  player.on("change", () => {
    const { tick } = player.wish;
    scrub.value = tick;
    speed.value = player.speed;
    if (document.activeElement !== field) field.value = tick;
    const elapsed = clock(tick, rate).padStart(clock(last, rate).length, "\u00a0");
    show($("#length"), `/ ${last}`, h("span", { class: "elapsed" }, ` · ${elapsed}`));
    $('[data-act="play"]').setAttribute("aria-pressed", player.isPlaying);
  });
}
