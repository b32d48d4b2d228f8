export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  // Summing differences keeps the mean of equal values exact.
  const first = values[0] ?? Number.NaN;
  return first + values.reduce((total, value) => total + (value - first), 0) / values.length;
}

export function sumOfSquares(values: number[], centre = mean(values)): number {
  return values.reduce((total, value) => total + (value - centre) ** 2, 0);
}

export function variance(values: number[]): number {
  return sumOfSquares(values) / (values.length - 1);
}

export function median(values: number[]): number {
  if (values.length === 3) {
    const [a, b, c] = values as [number, number, number];
    return clamp(c, Math.min(a, b), Math.max(a, b));
  }
  const sorted = Float64Array.from(values).sort();
  const [low = Number.NaN, high = Number.NaN] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return (low + high) / 2;
}

/** The standard deviation of normal noise around 0, by its median size, which outliers do not move. */
export function robustDeviation(residuals: number[]): number {
  return 1.4826 * median(residuals.map(Math.abs));
}

/** Each value as the median of itself and `reach` on each side. Near an end the window narrows, to no less than 5. */
export function runningMedian(values: number[], reach: number): number[] {
  return values.map((_, index) => {
    const half = Math.max(Math.min(2, reach), Math.min(reach, index, values.length - 1 - index));
    const start = Math.max(0, Math.min(index - half, values.length - 2 * half - 1));
    return median(values.slice(start, start + 2 * half + 1));
  });
}

export function successiveDifferences(values: number[]): number[] {
  return values.slice(1).map((value, index) => value - (values[index] as number));
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}
