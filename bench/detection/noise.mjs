/** Seeded draws: a counter through an integer hash, so that neighbouring seeds are unrelated. */
export function randomSource(seed) {
  const key = scramble(seed + 1);
  let counter = 0;
  const uniform = () => (scramble(scramble(++counter) ^ key) + 0.5) / 2 ** 32;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  /** Student's t with 3 degrees of freedom, scaled to a variance of 1. */
  const heavy = () => normal() / Math.hypot(normal(), normal(), normal());
  return { uniform, normal, heavy };
}

function scramble(value) {
  const first = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  const second = Math.imul(first ^ (first >>> 15), 0x846ca68b);
  return (second ^ (second >>> 16)) >>> 0;
}
