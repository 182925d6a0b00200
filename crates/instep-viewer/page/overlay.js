// Marks over the map. Each has a shape of its own, so that none depends on its colour.

import { middle } from "./figures.js";

export const DIFFERS = "#f0e442";
/** More marks of one kind than this in view would hide the map, and take long to draw. */
const MAX_MARKS = 1500;

export class Overlay {
  constructor(context, camera) {
    const { scale, origin } = camera;
    const { clientWidth: width, clientHeight: height } = context.canvas;
    this.context = context;
    this.toPixels = (box) => box.map((side, place) => origin[place % 2] + side * scale);
    this.isInView = ([x0, y0, x1, y1]) => x1 > 0 && y1 > 0 && x0 < width && y0 < height;
  }

  /** Strokes what `trace` adds for each extent in view, over a dark edge. */
  #stroke(extents, colour, width, trace) {
    const { context } = this;
    const path = new Path2D();
    let drawn = 0;
    for (const [id, { box, isDisc }] of extents) {
      const pixels = this.toPixels(box);
      if (!this.isInView(pixels)) continue;
      if (++drawn > MAX_MARKS) return;
      trace(path, pixels, isDisc, id);
    }
    for (const [strokeStyle, lineWidth] of [["#0f1318b0", width + 2], [colour, width]]) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
    }
  }

  selected(extents) {
    this.#stroke(extents, "#fff", 2, (path, box, isDisc) => {
      const [[x, y], [across, down]] = [middle(box), around(path, box, isDisc, 4)];
      for (const [right, below] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
        path.moveTo(x + right * across, y + below * down);
        path.lineTo(x + right * (across + 6), y + below * (down + 6));
      }
    });
  }

  related(extents) {
    this.#stroke(extents, "#fff", 1, (path, box, isDisc) => around(path, box, isDisc, 1));
  }

  differing(extents) {
    const gap = extents.size > 30 ? 2 : 9;
    this.#stroke(extents, DIFFERS, gap > 2 ? 2 : 1, (path, box) => {
      const [[x, y], reach] = [middle(box), Math.max(box[2] - box[0], box[3] - box[1]) * 0.75 + gap];
      path.moveTo(x - reach, y);
      [[x, y - reach], [x + reach, y], [x, y + reach]].forEach((corner) => path.lineTo(...corner));
      path.closePath();
    });
  }

  /** Where the other side has its entities, each tied to where the shown side has it. */
  elsewhere(theirs, ours) {
    this.context.setLineDash([3, 3]);
    this.#stroke(theirs, DIFFERS, 1.5, (path, box, isDisc, id) => {
      around(path, box, isDisc, 1);
      if (!ours.has(id)) return;
      path.moveTo(...middle(box));
      path.lineTo(...middle(this.toPixels(ours.get(id).box)));
    });
    this.context.setLineDash([]);
  }
}

/** Adds a ring or a frame that stands `gap` pixels off, and gives its half width and height. */
function around(path, box, isDisc, gap) {
  const [[x, y], across, down] = [middle(box), (box[2] - box[0]) / 2 + gap, (box[3] - box[1]) / 2 + gap];
  if (isDisc) {
    path.moveTo(x + across, y);
    path.arc(x, y, across, 0, 2 * Math.PI);
  } else path.rect(x - across, y - down, 2 * across, 2 * down);
  return [across, down];
}
