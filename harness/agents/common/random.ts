/** Uniform over [0, 1). */
export type Random = () => number;

/** A counter through an integer hash, so that neighbouring seeds and streams give unrelated sequences. */
export function seededRandom(seed: number, stream = 0): Random {
  const key = scramble(scramble(seed + 1) + stream);
  let counter = 0;
  return () => scramble(scramble(++counter) ^ key) / 2 ** 32;
}

/** Both ends included. */
export function integerBetween(random: Random, least: number, most: number): number {
  return least + Math.floor(random() * (most - least + 1));
}

export function pick<T>(random: Random, items: readonly T[]): T {
  return items[Math.floor(random() * items.length)] as T;
}

function scramble(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}
