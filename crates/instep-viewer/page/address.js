// Keeps the tick and the selection in the URL, so that a link or a reload shows the same.

/** Browsers refuse to change the URL many times a second. */
const WRITE_MILLISECONDS = 350;

/** The Id that someone typed or pasted, as digits; null if it is none. */
export function parseId(text) {
  const digits = /^#?0*([1-9]\d{0,19})$/.exec(text.trim())?.[1];
  return digits && BigInt(digits) < 2n ** 64n ? digits : null;
}

/** The tick that someone typed or pasted; null if it is none. */
export function parseTick(text) {
  return /^\d[\d,]*$/.test(text.trim()) ? Number(text.replaceAll(",", "")) : null;
}

export function bindAddress(player, select) {
  const read = () => {
    const query = new URLSearchParams(location.hash.slice(1));
    const { first, evidence } = player.about;
    const side = evidence && { 0: 0, 1: 1 }[query.get("side")];
    Object.assign(player.request, {
      tick: parseTick(query.get("tick") ?? "") ?? evidence?.tick ?? first,
      side: Number.isInteger(side) ? side : null,
    });
    player.isPlaying = false;
    select(parseId(query.get("id") ?? ""));
  };
  let [timer, written] = [null, location.hash];
  const write = () => {
    timer = null;
    // Someone has just changed it, and `read` is about to hear.
    if (location.hash !== written) return;
    const { tick, id, side } = player.request;
    const query = new URLSearchParams(Object.entries({ tick, id, side }).filter(([, value]) => value !== null));
    history.replaceState(null, "", (written = `#${query}`));
  };
  player.on("change", () => (timer ??= setTimeout(write, WRITE_MILLISECONDS)));
  addEventListener("hashchange", () => {
    written = location.hash;
    read();
  });
  read();
}
