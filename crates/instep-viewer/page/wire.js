// Fetches what the server has to say, and reads its binary frames. `src/picture.rs` writes them.

/** The 32-bit words of one figure: its id in two, its form and colour in one, and four floats. */
export const STRIDE = 7;
export const [STYLE, X0, Y0, X1, Y1] = [2, 3, 4, 5, 6];
export const [DISC, BLOCK, LINE] = [0, 1, 2];

export const formAt = (words, at) => words[at + STYLE] >>> 24;
export const colourAt = (words, at) => words[at + STYLE] & 0xffffff;
/** 0 for a figure that shows no entity. */
export const idAt = (words, at) => words[at] + words[at + 1] * 2 ** 32;
export const css = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

/** Another viewer, with another secret, has taken this page's port. */
export class Refused extends Error {}

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new (response.status === 403 ? Refused : Error)(await response.text());
  return response;
}

export const fetchJson = async (path) => (await get(path)).json();

/** The query of a URL. Parts that are null are left out. */
export const queryOf = (parts) =>
  String(new URLSearchParams(Object.entries(parts).filter(([, value]) => value !== null)));

/** A frame is a length, that much JSON, and then the words of each side's picture. */
export async function fetchFrame(query) {
  const bytes = await (await get(`frame?${query}`)).arrayBuffer();
  const length = new DataView(bytes).getUint32(0, true);
  const frame = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
  let offset = 4 + length;
  const take = (words) => new Uint32Array(bytes, (offset += 4 * words) - 4 * words, words);
  for (const picture of frame.sides?.map((side) => side?.picture).filter(Boolean) ?? []) {
    for (const grid of picture.grids) grid.runs = take(2 * grid.runs);
    picture.words = take(STRIDE * picture.figures);
    picture.floats = new Float32Array(bytes, picture.words.byteOffset, picture.words.length);
  }
  return frame;
}
