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

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const fetchAbout = async () => (await get("about")).json();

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
