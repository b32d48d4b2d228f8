import type { Point, Result } from "../metrics/result.ts";

/** A test's past as its run saw it, so that a report needs no history. */
export interface Trend {
  /** Earlier runs, oldest first. */
  runs: { id: string; startedAt: string; image?: string }[];
  figures: FigureTrend[];
  /** The levels of its baselines at each point, and what follows from them. */
  baseline: Result[];
}

export interface FigureTrend {
  metric: string;
  at: Point;
  /** One for each of `runs`, then this run's. Null where it was not measured. */
  values: (number | null)[];
  /** The indices of the values that were judged regressed. */
  regressed: number[];
  /** Where the level shifts: the first index of each new level, and the medians on both sides. */
  changes: { index: number; before: number; after: number }[];
}
