export interface Summary {
  mean: number;
  median: number;
  std: number;
  p90: number;
  p99: number;
}

/** As NumPy gives them: percentiles interpolate linearly, and the deviation divides by n. */
export function summarize(values: number[]): Summary | undefined {
  const sorted = Float64Array.from(values).sort();
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
  return summaryOf(values.length, mean, variance, (rank) => sorted[rank] ?? 0);
}

/** Any number of durations in fixed memory. Plain data, so that it can pass between threads. */
export interface Histogram {
  buckets: Float64Array;
  count: number;
  sum: number;
  sumOfSquares: number;
}

// Buckets are 0.1% wide, from a microsecond to a day.
const LEAST_MS = 0.001;
const BUCKETS_PER_E = 1000;
const BUCKETS = 25_200;

export function emptyHistogram(): Histogram {
  return { buckets: new Float64Array(BUCKETS), count: 0, sum: 0, sumOfSquares: 0 };
}

export function record(histogram: Histogram, ms: number): void {
  const bucket = ms <= LEAST_MS ? 0 : Math.min(BUCKETS - 1, Math.round(Math.log(ms / LEAST_MS) * BUCKETS_PER_E));
  histogram.buckets[bucket] = (histogram.buckets[bucket] ?? 0) + 1;
  histogram.count++;
  histogram.sum += ms;
  histogram.sumOfSquares += ms * ms;
}

export function summarizeHistograms(histograms: Histogram[]): Summary | undefined {
  const total = (of: (each: Histogram) => number): number => histograms.reduce((sum, each) => sum + of(each), 0);
  const count = total((each) => each.count);
  const mean = total((each) => each.sum) / count;
  const variance = Math.max(0, total((each) => each.sumOfSquares) / count - mean ** 2);
  return summaryOf(count, mean, variance, (rank) => {
    let bucket = -1;
    for (let seen = 0; seen <= rank; ) {
      bucket++;
      seen += total((each) => each.buckets[bucket] ?? 0);
    }
    return bucket === 0 ? 0 : LEAST_MS * Math.exp(bucket / BUCKETS_PER_E);
  });
}

function summaryOf(count: number, mean: number, variance: number, at: (rank: number) => number): Summary | undefined {
  if (count === 0) return undefined;
  const percentile = (p: number): number => {
    const position = ((count - 1) * p) / 100;
    const below = at(Math.floor(position));
    return below + (at(Math.ceil(position)) - below) * (position % 1);
  };
  return { mean, median: percentile(50), std: Math.sqrt(variance), p90: percentile(90), p99: percentile(99) };
}
