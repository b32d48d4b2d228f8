import { createHash } from "node:crypto";

/** A repeatable stream of numbers from 0 up to 1. */
export function seededRandom(seed) {
  let count = 0;
  return () => createHash("md5").update(`${seed}/${count++}`).digest().readUInt32LE() / 2 ** 32;
}
