// Keeps what is shown in the URL, so that a link or a reload shows the same, and Back goes back.

/** Browsers refuse to change the URL many times a second. */
const WRITE_MILLISECONDS = 350;

/** The Id that someone typed or pasted, as digits; null if it is none. */
export function parseId(text) {
  const digits = /^#?0*([1-9]\d{0,19})$/.exec(text.trim())?.[1];
  return digits && BigInt(digits) < 2n ** 64n ? digits : null;
}

/** The tick that someone typed or pasted; null if it is none. */
function parseTick(text) {
  return /^\d[\d,]*$/.test(text.trim()) ? Number(text.replaceAll(",", "")) : null;
}

/** The parts of the request that are left out of the URL while they have these values. */
const USUAL = { id: null, side: null, list: null, find: "", differing: false, from: 0, marks: "", plot: null };

let player;
/** What the page last put in the URL, or read from it. */
let written = location.hash;

const given = (changes) => Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));

/** The address of what is shown, with some changes. */
export function hrefOf(changes) {
  const parts = Object.entries({ ...player.request, ...given(changes) });
  return `#${new URLSearchParams(parts.filter(([name, value]) => value !== USUAL[name]))}`;
}

function write() {
  // Someone has just changed it, and `read` is about to hear.
  if (location.hash !== written) return;
  history.replaceState(null, "", hrefOf({}));
  written = location.hash;
}

/** Changes what is shown, in a step that Back undoes. */
export function go(changes) {
  write();
  if (hrefOf(changes) !== written) history.pushState(null, "", hrefOf(changes));
  written = location.hash;
  if (changes.tick !== undefined) player.isPlaying = false;
  player.want(given(changes));
}

/** `reveal` is called with each new selection that an address gives. It gives the function that
 * reads the first. */
export function bindAddress(bound, reveal) {
  player = bound;
  const read = () => {
    written = location.hash;
    const query = new URLSearchParams(written.slice(1));
    const { first, evidence } = player.about;
    const id = parseId(query.get("id") ?? "");
    if (id !== player.request.id) reveal(id);
    Object.assign(player.request, {
      tick: evidence?.tick ?? first,
      id,
      side: evidence && /^[01]$/.test(query.get("side")) ? Number(query.get("side")) : null,
      list: query.get("list"),
      find: query.get("find") ?? "",
      differing: Boolean(evidence) && query.get("differing") === "true",
      from: Math.min(parseTick(query.get("from") ?? "") ?? 0, 2 ** 31),
      marks: query.get("marks") ?? "",
      plot: query.get("plot"),
    });
    seekTyped(query.get("tick") ?? String(player.request.tick));
    if (query.get("id") && id === null)
      player.remark(`“${query.get("id")}” is no Id. An Id is a whole number, from 1.`);
  };
  let timer = null;
  const writeLater = () => {
    timer = null;
    write();
  };
  player.on("change", () => (timer ??= setTimeout(writeLater, WRITE_MILLISECONDS)));
  addEventListener("hashchange", read);
  return read;
}

/** Goes to a tick that someone typed, or says what is wrong with it. */
export function seekTyped(text) {
  const [tick, { first, last }] = [parseTick(text), player.about];
  player.seek(tick ?? player.request.tick);
  const ticks = first === last ? `This file has only tick ${first}.` : `This file has ticks ${first} to ${last}.`;
  if (tick === null) player.remark(`“${text.trim()}” is no tick. ${ticks}`);
  else if (tick < first || tick > last) player.remark(`There is no tick ${text.trim()}. ${ticks}`);
}
