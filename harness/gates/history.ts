/** What the history gate takes and gives. The rule itself is in docs/detection.md. */

/** A metric is judged once it has this many earlier runs that did not regress. */
export const MIN_RUNS = 10;
/** The gate reads no further back than this many runs that did not regress. */
export const HISTORY_RUNS = 90;
export const MAX_RERUNS = 3;

export interface PastRun {
  run: string;
  /** In the order measured: the scheduled job's value, then its reruns'. */
  samples: number[];
  /** Whether the gate judged this metric regressed in that run. */
  regressed?: boolean;
  /** The level starts again at this run, whatever its verdict was. */
  accepted?: boolean;
}

/** One metric at one point. */
export interface MetricSeries {
  better: "higher" | "lower";
  /** Oldest first, without tonight. */
  history: PastRun[];
  /** Tonight's values so far, in the order measured. */
  samples: number[];
  /** For a score from 0 to 1: how many questions it is the mean of. */
  questions?: number;
}

export interface Baseline {
  level: number;
  /** The standard deviation of one run, in the metric's unit. */
  spread: number;
  /** How many values the level is the mean of. */
  count: number;
  /** The runs that they come from, oldest first. */
  runs: string[];
  /** What started this level, if not the start of the series. */
  origin?: "accepted" | "improved";
}

export type Judgement =
  | { status: "no-baseline" /** Earlier runs that count towards MIN_RUNS. */; count: number }
  | {
      status: "ok" | "improved" | "regressed";
      baseline: Baseline;
      /** What was held against the limit: the centre of tonight's samples or, for a drift, of the latest runs. */
      value: number;
      limit: number;
      /** Only if regressed. A drift's baseline is the earlier level that it has left. */
      kind?: "step" | "drift";
      /** Only if regressed and so was the run before: the first run of that streak. */
      since?: string;
      /** One more sample could change the status. */
      suspect: boolean;
    };

export interface GateOptions {
  /** How many more times the test may run tonight: 0 without `confirm`, or after a rerun broke. */
  rerunsLeft: number;
}

export interface GateDecision {
  /** Run the test again, add its values to `samples` and ask again. The judgements are final once this is false. */
  rerun: boolean;
  /** One for each series, in the same order. */
  judgements: Judgement[];
}
