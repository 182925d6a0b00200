// Marks over the map. Each has a shape of its own, so that none depends on its colour.

import { middle } from "./figures.js";

export const DIFFERS = "#f0e442";
export const ATTACKS = "#ff6b81";
/** More marks of one kind than this in view would hide the map, and take long to draw. */
const MAX_MARKS = 1500;
const FEW = 4;
const VISIBLE_PIXELS = 2;
const EDGE = "#0f1318c0";

export class Overlay {
  constructor(context, camera) {
    const { scale, origin } = camera;
    const { clientWidth: width, clientHeight: height } = context.canvas;
    this.context = context;
    this.toPixels = (box) => box.map((side, place) => origin[place % 2] + side * scale);
    this.isInView = ([x0, y0, x1, y1]) => x1 > 0 && y1 > 0 && x0 < width && y0 < height;
  }

  /** A path of what `trace` adds for each extent in view. */
  #path(extents, trace) {
    const path = new Path2D();
    let drawn = 0;
    for (const [id, { box, isDisc }] of extents) {
      const pixels = this.toPixels(box);
      if (!this.isInView(pixels)) continue;
      if (++drawn > MAX_MARKS) return new Path2D();
      trace(path, pixels, isDisc, id);
    }
    return path;
  }

  /** Strokes such a path, over a dark edge. */
  #stroke(extents, colour, width, trace) {
    const path = this.#path(extents, trace);
    for (const [strokeStyle, lineWidth] of [
      [EDGE, width + 2],
      [colour, width],
    ]) {
      Object.assign(this.context, { strokeStyle, lineWidth }).stroke(path);
    }
  }

  selected(extents) {
    this.#stroke(extents, "#fff", 2, (path, box, isDisc) => {
      const [[x, y], [across, down]] = [middle(box), around(path, box, isDisc, 4)];
      for (const [right, below] of [
        [1, 0],
        [-1, 0],
        [0, 1],
        [0, -1],
      ]) {
        path.moveTo(x + right * across, y + below * down);
        path.lineTo(x + right * (across + 6), y + below * (down + 6));
      }
    });
  }

  related(extents) {
    this.#stroke(extents, "#fff", 1, (path, box, isDisc) => around(path, box, isDisc, 1));
  }

  /** A ring around each, and for a few a line to the target. */
  attackers(extents, targets) {
    const [target] = targets.values();
    this.#stroke(extents, ATTACKS, 2, (path, box, isDisc) => {
      around(path, box, isDisc, 2);
      if (!target || extents.size > FEW) return;
      path.moveTo(...middle(box));
      path.lineTo(...middle(this.toPixels(target.box)));
    });
  }

  /** A small diamond lies on each. A few have a large one around them too, to be seen from afar. */
  differing(extents) {
    const span = (box) => Math.max(box[2] - box[0], box[3] - box[1]);
    const small = this.#path(extents, (path, box) =>
      diamond(path, middle(box), Math.min(Math.max(span(box) * 0.3, 3.5), 9)),
    );
    Object.assign(this.context, { strokeStyle: EDGE, lineWidth: 2, fillStyle: DIFFERS }).stroke(small);
    this.context.fill(small);
    if (extents.size <= FEW)
      this.#stroke(extents, DIFFERS, 1.5, (path, box) => diamond(path, middle(box), span(box) * 0.75 + 16));
  }

  /** Where the other side has its entities, if that is visibly elsewhere, each tied to where the shown side has it. */
  elsewhere(theirs, ours) {
    this.context.setLineDash([3, 3]);
    this.#stroke(theirs, DIFFERS, 1.5, (path, box, isDisc, id) => {
      const here = ours.has(id) && this.toPixels(ours.get(id).box);
      if (here && here.every((side, place) => Math.abs(side - box[place]) < VISIBLE_PIXELS)) return;
      around(path, box, isDisc, 0);
      if (!here) return;
      path.moveTo(...middle(box));
      path.lineTo(...middle(here));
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

function diamond(path, [x, y], reach) {
  path.moveTo(x - reach, y);
  [
    [x, y - reach],
    [x + reach, y],
    [x, y + reach],
  ].forEach((corner) => path.lineTo(...corner));
  path.closePath();
}
