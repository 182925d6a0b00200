// What the server's index knows of the whole replay. It fills in the background, so each question
// is asked again until its answer is whole.

import { Refused, fetchJson, queryOf } from "./wire.js";

const POLL_MILLISECONDS = 300;
const RETRY_MILLISECONDS = 1000;

/** One topic's latest question and answer. The player sends "change" when an answer comes. */
export class Question {
  /** Null until the latest question has one. */
  answer = null;
  #player;
  #topic;
  #query = null;
  #timer;

  constructor(player, topic) {
    [this.#player, this.#topic] = [player, topic];
  }

  /** `parts` is null for no question. With `isAlike`, the last answer stands until the next comes. */
  ask(parts, isAlike = false) {
    // The first frame comes first.
    const query = parts && this.#player.frame && this.#player.about.has_index ? queryOf(parts) : null;
    if (query === this.#query) return;
    this.#query = query;
    if (!isAlike) this.answer = null;
    clearTimeout(this.#timer);
    if (query !== null) this.#fetch(query);
  }

  async #fetch(query) {
    const answer = await fetchJson(`index/${this.#topic}?${query}`).catch((error) => error);
    if (query !== this.#query) return;
    const again = (milliseconds) => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#fetch(query), milliseconds);
    };
    if (answer instanceof Error) {
      if (!(answer instanceof Refused)) again(RETRY_MILLISECONDS);
      // The player tells the user why.
      return this.#player.refresh();
    }
    if (!(answer.progress ?? answer).is_done) again(POLL_MILLISECONDS);
    this.answer = answer;
    this.#player.changed();
  }
}

export class Index {
  #player;
  #status;
  /** Jumps are made one after another, each from where the last one ended. */
  #jumps = Promise.resolve();
  jumpsUnderWay = 0;

  constructor(player) {
    this.#player = player;
    this.#status = new Question(player, "status");
    player.on("change", () => {
      this.#status.ask({ types: player.request.marks }, true);
      const { frame, isBusy, failure } = player;
      const reached = this.status?.progress.reached ?? -1;
      if (frame && !frame.is_indexed && reached >= frame.tick && !isBusy && !failure) player.refresh();
    });
  }

  get status() {
    return this.#status.answer;
  }

  /** The types of event that are marked on the timeline. */
  get marked() {
    return this.#player.request.marks.split(",").filter(Boolean);
  }

  toggle(key) {
    const others = this.marked.filter((other) => other !== key);
    this.#player.want({ marks: String(others.length < this.marked.length ? others : [...others, key]) });
  }

  /** Goes to the next or the previous tick with an event of some types, or with none named of any. */
  jump(types, back) {
    const player = this.#player;
    const make = async () => {
      const found = await fetchJson(`index/jump?${queryOf({ types, back, tick: player.request.tick })}`).catch(
        () => null,
      );
      this.jumpsUnderWay--;
      if (!found) return player.refresh();
      if (found.tick !== null) return player.seek(found.tick);
      const { is_done, failure } = this.status?.progress ?? {};
      const reach = is_done && !failure ? "" : " as far as the index goes";
      player.remark(`There is no ${back ? "earlier" : "later"} ${types.replaceAll(",", " or ") || "event"}${reach}.`);
    };
    this.jumpsUnderWay++;
    this.#jumps = this.#jumps.then(make);
    player.changed();
  }
}
