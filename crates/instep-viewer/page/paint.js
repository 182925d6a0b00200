// Draws a picture's grids and figures.

import { Dots, MAX_RADIUS } from "./dots.js";
import { BLOCK, DISC, LINE, STRIDE, X0, X1, Y0, Y1, colourAt, css, formAt, idAt } from "./wire.js";

/** A colour half way to the page's dark. */
const dimmed = (colour) => ((colour >> 1) & 0x7f7f7f) + 0x080a0d;

const dots = new Dots();
/** The grids that were drawn last, each with its bitmap. Terrain seldom changes. */
let bitmaps = [];

function bitmapOf(grid, place) {
  const known = bitmaps[place];
  const isSame = known?.width === grid.width && known.runs.length === grid.runs.length;
  if (isSame && known.runs.every((word, at) => word === grid.runs[at])) return known;
  const image = new ImageData(grid.width, grid.height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let run = 0, at = 0; run < grid.runs.length; run += 2) {
    const colour = grid.runs[run + 1];
    pixels.fill(0xff000000 | ((colour & 255) << 16) | (colour & 0xff00) | (colour >> 16), at, (at += grid.runs[run]));
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: grid.width, height: grid.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return { width: grid.width, runs: grid.runs.slice(), canvas };
}

function disc(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}

/** With a set of ids in `standouts`, all other discs are dimmed. */
export function paint(context, camera, { grids, words, floats }, standouts) {
  const { clientWidth: width, clientHeight: height } = context.canvas;
  const {
    scale,
    origin: [left, top],
  } = camera;
  const density = devicePixelRatio;
  const snap = (pixel) => Math.round(pixel * density) / density;

  bitmaps = grids.map(bitmapOf);
  context.imageSmoothingEnabled = scale * density < 1;
  for (const { canvas } of bitmaps) context.drawImage(canvas, left, top, canvas.width * scale, canvas.height * scale);

  dots.begin(context.canvas.width, context.canvas.height);
  Object.assign(context, { lineWidth: 1, strokeStyle: "#0008" });
  const lines = new Map();
  let ink = -1;
  for (let at = 0; at < words.length; at += STRIDE) {
    const x0 = left + floats[at + X0] * scale,
      x1 = left + floats[at + X1] * scale;
    const y0 = top + floats[at + Y0] * scale,
      y1 = top + floats[at + Y1] * scale;
    if ((x0 < 0 && x1 < 0) || (y0 < 0 && y1 < 0) || (x0 > width && x1 > width) || (y0 > height && y1 > height))
      continue;
    const form = formAt(words, at),
      radius = (x1 - x0) / 2;
    const isDimmed = form === DISC && standouts?.has(idAt(words, at)) === false;
    const colour = isDimmed ? dimmed(colourAt(words, at)) : colourAt(words, at);
    if (form === DISC && radius * density <= MAX_RADIUS) {
      dots.add((x0 + radius) * density, (y0 + radius) * density, radius * density, colour);
    } else if (form === LINE) {
      const path = lines.get(colour) ?? lines.set(colour, new Path2D()).get(colour);
      path.moveTo(x0, y0);
      path.lineTo(x1, y1);
    } else {
      if (colour !== ink) context.fillStyle = css((ink = colour));
      // A block lies on whole pixels, so that neighbours meet without a seam.
      if (form === BLOCK)
        context.fillRect(snap(x0), snap(y0), Math.max(snap(x1) - snap(x0), 1), Math.max(snap(y1) - snap(y0), 1));
      else disc(context, x0 + radius, y0 + radius, radius);
    }
  }
  dots.drawOn(context, width, height);
  lines.forEach((path, colour) => Object.assign(context, { lineWidth: 1.5, strokeStyle: css(colour) }).stroke(path));
}
