// Which part of the map is in view, and the gestures that move it.

const MAX_SCALE = 240;
/** The share of the fitted scale that zooming out stops at. */
const MIN_ZOOM = 0.25;
/** Pixels that the map's own controls take, above it and below. */
const MARGIN = 48;
/** A press that moves fewer pixels than this is a click. */
const CLICK_PIXELS = 4;

export class Camera {
  /** The point in the middle of the canvas, and CSS pixels to a unit. */
  x = 0;
  y = 0;
  scale = 1;
  /** Until it is moved, it keeps the whole map in view. */
  isFitted = true;
  #least = 0;

  constructor(canvas) {
    this.canvas = canvas;
  }

  /** The pixel of the map's origin. */
  get origin() {
    return [this.canvas.clientWidth / 2 - this.x * this.scale, this.canvas.clientHeight / 2 - this.y * this.scale];
  }

  /** @returns {[number, number]} */
  toMap(x, y) {
    const [left, top] = this.origin;
    return [(x - left) / this.scale, (y - top) / this.scale];
  }

  frame([x0, y0, x1, y1]) {
    const [width, height] = [this.canvas.clientWidth - 20, this.canvas.clientHeight - 2 * MARGIN];
    const scale = Math.min(
      Math.max(width, 1) / Math.max(x1 - x0, 1),
      Math.max(height, 1) / Math.max(y1 - y0, 1),
      MAX_SCALE,
    );
    Object.assign(this, { x: (x0 + x1) / 2, y: (y0 + y1) / 2, scale, isFitted: false });
  }

  fit(bounds) {
    this.frame(bounds);
    [this.#least, this.isFitted] = [this.scale * MIN_ZOOM, true];
  }

  pan(across, down) {
    Object.assign(this, { x: this.x - across / this.scale, y: this.y - down / this.scale, isFitted: false });
  }

  /** Zooms about a pixel, which stays where it is. */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.toMap(x, y);
    this.scale = Math.min(Math.max(this.scale * factor, this.#least), MAX_SCALE);
    const after = this.toMap(x, y);
    Object.assign(this, { x: this.x + before[0] - after[0], y: this.y + before[1] - after[1], isFitted: false });
  }

  /** Drags, pinches and the wheel move it. A press that goes nowhere is a click. */
  listen({ moved, dragged, clicked }) {
    const { canvas } = this;
    const pointers = new Map();
    let travel = 0;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      travel = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
      const last = pointers.get(pointerId);
      if (!last) return;
      pointers.set(pointerId, [x, y]);
      travel += Math.hypot(x - last[0], y - last[1]);
      if (travel < CLICK_PIXELS) return;
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      const span = (point) => Math.max(Math.hypot(point[0] - other[0], point[1] - other[1]), 1);
      if (other) this.zoom(span([x, y]) / span(last), ...other);
      else this.pan(x - last[0], y - last[1]);
      dragged();
    });
    canvas.addEventListener("pointerup", (event) => {
      if (pointers.delete(event.pointerId) && travel < CLICK_PIXELS) clicked(event.offsetX, event.offsetY);
    });
    canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    const wheel = (event) => {
      event.preventDefault();
      // A touchpad's pinch arrives as a wheel with Ctrl, in smaller steps.
      const steps = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
      this.zoom(2 ** Math.min(Math.max(-steps / 300, -1), 1), event.offsetX, event.offsetY);
      moved();
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }
}
