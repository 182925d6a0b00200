// Finds figures in a picture: by entity, and by place.

import { DISC, LINE, STRIDE, X0, X1, Y0, Y1, formAt, idAt } from "./wire.js";

export const union = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
/** @returns {[number, number]} */
export const middle = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

/** For each id in a set that has figures, the box around them and whether they are one disc. */
export function extents({ words, floats }, ids) {
  const found = new Map();
  for (let at = 0; ids.size && at < words.length; at += STRIDE) {
    const id = idAt(words, at);
    if (!ids.has(id)) continue;
    const [x0, y0, x1, y1] = floats.subarray(at + X0, at + STRIDE);
    const [box, known] = [union([x0, y0, x0, y0], [x1, y1, x1, y1]), found.get(id)];
    found.set(id, { box: known ? union(known.box, box) : box, isDisc: !known && formAt(words, at) === DISC });
  }
  return found;
}

function distanceTo({ words, floats }, at, x, y) {
  const x0 = floats[at + X0],
    y0 = floats[at + Y0],
    x1 = floats[at + X1],
    y1 = floats[at + Y1];
  const form = formAt(words, at);
  // Inside a disc it is negative, so of two that overlap, the one whose middle is nearer wins.
  if (form === DISC) return Math.hypot(x - (x0 + x1) / 2, y - (y0 + y1) / 2) - (x1 - x0) / 2;
  if (form !== LINE) return Math.hypot(Math.max(x0 - x, 0, x - x1), Math.max(y0 - y, 0, y - y1));
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(x - x0 - share * (x1 - x0), y - y0 - share * (y1 - y0));
}

/** The entity whose figure is nearest to a point, within `reach`; or null. */
export function pick(pictures, [x, y], reach) {
  let [nearest, least] = [null, reach];
  for (const picture of pictures) {
    const { words, floats } = picture;
    for (let at = 0; at < words.length; at += STRIDE) {
      const x0 = floats[at + X0],
        x1 = floats[at + X1];
      if ((x0 > x + reach && x1 > x + reach) || (x0 < x - reach && x1 < x - reach) || !idAt(words, at)) continue;
      const distance = distanceTo(picture, at, x, y);
      if (distance <= least) [nearest, least] = [idAt(words, at), distance];
    }
  }
  return nearest;
}
