const quantiles = new Map<string, number>();

/** The value that Student's t exceeds with probability `tail` (at most 0.5). `degrees` may be fractional. */
export function studentCritical(tail: number, degrees: number): number {
  const key = `${tail} ${degrees}`;
  const known = quantiles.get(key);
  if (known !== undefined) return known;
  let [low, high] = [0, 1];
  while (studentTail(high, degrees) > tail) [low, high] = [high, high * 2];
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    if (studentTail(middle, degrees) > tail) low = middle;
    else high = middle;
  }
  if (Number.isInteger(degrees)) quantiles.set(key, high);
  return high;
}

/** The probability that Student's t exceeds `t`. */
function studentTail(t: number, degrees: number): number {
  const tail = incompleteBeta(degrees / (degrees + t * t), degrees / 2, 0.5) / 2;
  return t < 0 ? 1 - tail : tail;
}

/** The regularised incomplete beta function, by its hypergeometric series on the side where that converges fast. */
function incompleteBeta(x: number, a: number, b: number): number {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incompleteBeta(1 - x, b, a);
  let series = 1;
  for (let term = 1, index = 0; term > 1e-17 * series; index++) {
    term *= ((a + b + index) / (a + 1 + index)) * x;
    series += term;
  }
  const logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
  return (Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) * series) / a;
}

/** Stirling's series, after moving the argument up to where it is accurate. */
function logGamma(x: number): number {
  if (x < 20) return logGamma(x + 1) - Math.log(x);
  const correction = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + correction;
}
