// What the user wants to see, the frame that is shown, and the clock that plays.

import { Refused, fetchFrame, queryOf } from "./wire.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
/** Play asks for no more ticks at once than take about this long, or up to four times it at a
 * higher speed. So a heavy match slows down, and does not jump. */
const FRAME_MILLISECONDS = 150;
const RETRY_MILLISECONDS = 1000;

/** Sends "change" whenever anything here changes. */
export class Player extends EventTarget {
  /** `id` is text, since not every Id fits a number. `side` is null for both. `list` is null for
   * the map, and otherwise the component whose entities are listed, or "" for all. `find` and
   * `differing` narrow that list. `marks` is types of event, with commas between them. */
  request = { tick: 0, id: null, side: null, list: null, find: "", differing: false, from: 0, marks: "", plot: null };
  frame = null;
  /** The tick that a long seek has got to. */
  reached = null;
  /** The error with which the last request failed. */
  failure = null;
  /** What to tell the user about the last thing that they did. */
  said = null;
  speed = 1;
  isPlaying = false;
  isBusy = false;
  #answered = null;
  #animation = 0;
  #retry;
  /** The component that was listed last. */
  #listed = "";

  constructor(about) {
    super();
    this.about = about;
  }

  on(type, listener) {
    this.addEventListener(type, listener);
  }

  /** The place in `frame.sides` of the side to show. With both, one that has the selection. */
  get sideIndex() {
    const sides = this.frame?.sides ?? [];
    if (sides.length < 2) return 0;
    const first = (test) => (sides.some(test) ? sides.findIndex(test) : null);
    return this.request.side ?? first((side) => side?.entity) ?? first((side) => side) ?? 0;
  }

  get side() {
    return this.frame?.sides[this.sideIndex] ?? null;
  }

  /** Whether the frame is of another selection, and the right one is not about to come. */
  get isBehind() {
    return this.frame?.id !== this.request.id && (this.failure !== null || this.reached !== null);
  }

  want(changes) {
    Object.assign(this.request, changes);
    [this.said, this.#listed] = [null, this.request.list ?? this.#listed];
    this.request.tick = Math.min(Math.max(this.request.tick, this.about.first), this.about.last);
    this.#fetch();
    this.changed();
  }

  /** Asks for the same frame again. */
  refresh() {
    this.#answered = null;
    this.#fetch();
  }

  remark(text) {
    this.said = text;
    this.changed();
  }

  /** Shows the list as it was left, or the map. */
  showList(isOn) {
    this.want({ list: isOn ? this.#listed : null });
  }

  /** Pauses at a tick. */
  seek(tick) {
    this.isPlaying = false;
    this.want({ tick });
  }

  setSpeed(speed) {
    this.speed = speed;
    this.changed();
  }

  toggle() {
    if (this.isPlaying) return this.seek(this.request.tick);
    this.isPlaying = true;
    this.want(this.request.tick === this.about.last ? { tick: this.about.first } : {});
    // The ticks that the clock is ahead by; and how many were last asked for, and when.
    let [owed, before, asked, askedAt] = [0, null, 0, 0];
    const advance = (now) => {
      if (!this.isPlaying) return;
      owed += (this.about.rate * this.speed * (now - (before ?? now))) / 1000;
      before = now;
      if (!this.isBusy && owed >= 1) {
        const budget = FRAME_MILLISECONDS * Math.min(Math.max(this.speed, 1), 4);
        const affordable = Math.ceil((asked * budget) / Math.max(now - askedAt, 1));
        [asked, askedAt] = [Math.max(Math.min(Math.floor(owed), affordable), 1), now];
        owed %= 1;
        const tick = this.request.tick + asked;
        this.isPlaying = tick < this.about.last;
        this.want({ tick });
      }
      this.#animation = requestAnimationFrame(advance);
    };
    cancelAnimationFrame(this.#animation);
    this.#animation = requestAnimationFrame(advance);
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  #query() {
    const { tick, id, list, find, differing, from } = this.request;
    return queryOf({ tick, id, list, find, differing, from });
  }

  /** One request is out at a time, and it asks for the latest request. The server answers a long
   * seek in slices, so a newer request takes over at the next. */
  async #fetch() {
    if (this.isBusy) return;
    for (let query; (query = this.#query()) !== this.#answered;) {
      this.isBusy = true;
      const { tick, id } = this.request;
      const frame = await fetchFrame(query).catch((error) => error);
      this.failure = frame instanceof Error ? frame : null;
      this.reached = frame.reached ?? null;
      if (this.failure !== null) {
        [this.isPlaying, this.#answered] = [false, null];
        clearTimeout(this.#retry);
        if (!(frame instanceof Refused)) this.#retry = setTimeout(() => this.#fetch(), RETRY_MILLISECONDS);
        break;
      }
      if (this.reached === null) {
        // A match that cannot get as far as was asked stops where it can.
        if (frame.tick !== tick) this.isPlaying = false;
        [this.frame, this.#answered] = [Object.assign(frame, { id }), query];
      }
      if (this.#query() !== this.#answered) this.changed();
    }
    if (!this.isBusy) return;
    [this.isBusy, this.reached] = [false, null];
    this.changed();
  }
}
