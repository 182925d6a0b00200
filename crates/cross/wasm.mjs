// Runs the WebAssembly player: `node wasm.mjs MODULE FILE...`. src/mailbox.rs is the other side.

import { readFileSync } from "node:fs";

const MARK = "instep mailbox";
const BYTES = 4 << 20;

const [code, ...files] = process.argv.slice(2).map((path) => readFileSync(path));
const { exports } = (await WebAssembly.instantiate(code)).instance;
const memory = /** @type {WebAssembly.Memory} */ (exports.memory);
const main = /** @type {(count: number, words: number) => number} */ (exports.main);
const start = Buffer.from(memory.buffer).indexOf(MARK) + MARK.length;
// A view does not outlast the memory's growing.
const mailbox = () => Buffer.from(memory.buffer, start, BYTES);

let place = 0;
for (const file of files) {
  place = mailbox().writeUInt32LE(file.length, place);
  mailbox().set(file, place);
  place += file.length;
}
const answer = () => mailbox().subarray(4, 4 + mailbox().readUInt32LE(0));
try {
  process.exitCode = main(0, 0);
} catch (trap) {
  console.error(trap);
  process.exitCode = 1;
}
if (process.exitCode === 0) process.stdout.write(answer());
else console.error(answer().toString());
