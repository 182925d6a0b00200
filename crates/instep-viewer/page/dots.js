// Small discs, written straight into pixels. A canvas path for each of 100,000 would take seconds.

/** A disc of a larger radius, in the screen's own pixels, is better drawn as a path. */
export const MAX_RADIUS = 7;
/** A smaller one would fade from sight. */
const MIN_RADIUS = 0.6;
/** A larger one has a dark rim, which tells it from its neighbours in a crowd. */
const RIMMED_RADIUS = 2.5;

export class Dots {
  #layer = document.createElement("canvas");
  #image = new ImageData(1, 1);
  #isEmpty = true;

  begin(width, height) {
    if (this.#image.width !== width || this.#image.height !== height) {
      Object.assign(this.#layer, { width, height });
      this.#image = new ImageData(width, height);
    } else if (!this.#isEmpty) this.#image.data.fill(0);
    this.#isEmpty = true;
  }

  add(x, y, radius, colour) {
    const { width, height, data } = this.#image;
    const reach = Math.max(radius, MIN_RADIUS) + 0.5;
    const red = colour >> 16,
      green = (colour >> 8) & 255,
      blue = colour & 255;
    const left = Math.max(Math.ceil(x - reach - 0.5), 0),
      right = Math.min(x + reach - 0.5, width - 1);
    const top = Math.max(Math.ceil(y - reach - 0.5), 0),
      bottom = Math.min(y + reach - 0.5, height - 1);
    this.#isEmpty = false;
    for (let row = top; row <= bottom; row++) {
      const down = row + 0.5 - y;
      for (let column = left, at = 4 * (row * width + left); column <= right; column++, at += 4) {
        const across = column + 0.5 - x;
        const depth = reach - Math.sqrt(across * across + down * down);
        const cover = Math.min(depth, 1) * 255;
        // Where discs overlap, the one that covers more of the pixel has it.
        if (cover <= 0 || cover < data[at + 3]) continue;
        const light = radius > RIMMED_RADIUS ? Math.min(Math.max(depth - 0.6, 0.4), 1) : 1;
        data[at] = red * light;
        data[at + 1] = green * light;
        data[at + 2] = blue * light;
        data[at + 3] = cover;
      }
    }
  }

  drawOn(context, width, height) {
    if (this.#isEmpty) return;
    this.#layer.getContext("2d").putImageData(this.#image, 0, 0);
    context.drawImage(this.#layer, 0, 0, width, height);
  }
}
