import type { Point, Result } from "../metrics/result.ts";
import type { PerfLabels, Waiver } from "./case.ts";
import type { Job } from "./job.ts";
import type { Location } from "./problem.ts";
import type { Trend } from "./trend.ts";

export const STATUSES = [
  "regressed",
  "failed",
  "infra",
  "invalid",
  "cancelled",
  "waived",
  "rehearsed",
  "passed",
] as const;
export type Status = (typeof STATUSES)[number];

/** Whether a status leaves the exit code at 0. */
export function isGreen(status: Status): boolean {
  return status === "passed" || status === "waived" || status === "rehearsed";
}

export interface Evidence {
  file: string;
  line: number;
  text: string;
}

/** Consecutive lines of a log, with secrets hidden. */
export interface Excerpt {
  file: string;
  firstLine: number;
  lines: string[];
}

export interface Cause {
  class: string;
  message: string;
  evidence?: Evidence;
  /** What to do about it. */
  hint?: string;
  /** The line of a config or list that it concerns. */
  location?: Location;
}

export interface Check {
  metric: string;
  at: Point;
  /** Null where nothing was measured. */
  value: number | null;
  limit: number | null;
  /** Which side of the limit is good. */
  bound?: "min" | "max";
  reference?: number;
  source: "threshold" | "history" | "integrity";
  ok: boolean;
  /** False in a rehearsal, where a limit is only shown. */
  judged?: false;
  /** For a missed threshold: whether a rerun missed it too. */
  reproduced?: boolean;
  /** The check in words, with value, limit and percentage. */
  message: string;
  location?: Location;
}

/** One job. Times are ISO 8601. */
export interface Attempt {
  jobId: string | null;
  /** The scheduler's last word on it. */
  state: string;
  /** As `code:signal`. */
  exit?: string;
  dir: string;
  nodes: string[];
  submittedAt: string;
  startedAt?: string;
  /** When start-up was over and the first benchmark step began. */
  benchmarkAt?: string;
  endedAt?: string;
  gpuHours: number;
  /** Why it broke, if it did. */
  cause?: Cause;
  /** The log around the cause's evidence, or else the end of the failed step's log. */
  excerpt?: Excerpt;
  /** Where its folder was uploaded. */
  logsUrl?: string;
  /** What really ran, as flat dotted keys: versions, image, model revision, GPU. */
  identity?: Record<string, string>;
  /** The nodes blamed for a node or GPU fault. */
  suspectNodes?: string[];
  /** Its own figures, where the test had several jobs. */
  results?: Result[];
}

export interface Verdict {
  id: string;
  /** Under `rerun --repeat`: which repetition, from 1. */
  repeat?: number;
  /** Absent if its config did not load. */
  kind?: Job["kind"];
  /** The config's own, such as its experiment. */
  labels?: Record<string, string>;
  /** In merged results: the run that it is from. */
  run?: string;
  status: Status;
  cause?: Cause;
  attempts: Attempt[];
  /** Those of the first job that measured all that it should, or else of the last job. */
  results: Result[];
  checks: Check[];
  /** Absent unless it was judged against its past. */
  history?: VerdictHistory;
  trend?: Trend;
  /** A language model's reading of a failure, as Markdown. It has no part in the verdict. */
  aiAnalysis?: { model: string; text: string };
  /** The figures come from a simulator or a mock engine. */
  simulated: boolean;
  perfLabels?: PerfLabels;
  gpuHours: number;
  waiver?: Waiver & { ageDays?: number; expired: boolean };
  /** Present only if its time limit fits its history badly. */
  timeLimit?: TimeLimitAdvice;
  notes: string[];
}

export interface TimeLimitAdvice {
  /** 0 is no limit. */
  limitSeconds: number;
  suggestedSeconds: number;
  /** The longest job of this many earlier runs. */
  longestSeconds: number;
  runs: number;
}

export interface VerdictHistory {
  cluster: string;
  /** The digests by which the history knows its series and its config. */
  series: string;
  definition: string;
  identity: Record<string, string>;
  /** Whether this run is one that enters the history. */
  isRecorded: boolean;
  figures: JudgedFigure[];
  lastGood?: { run: string; startedAt: string; differences: Difference[]; logsUrl?: string };
}

/** One headline metric at one point. */
export interface JudgedFigure {
  metric: string;
  at: Point;
  /** One for each job that measured it. */
  samples: number[];
  /** For a score: how many questions it is the mean of. */
  questions?: number;
  status: "ok" | "improved" | "regressed" | "no-baseline";
  /** What was held against the baseline. */
  value?: number;
  baseline?: BaselineFacts;
  /** Without a baseline: how far it is from having one. */
  earlierRuns?: number;
  neededRuns?: number;
}

export interface BaselineFacts {
  level: number;
  /** The standard deviation of one run. */
  spread: number;
  samples: number;
  /** Of its newest run. */
  ageDays: number;
  origin?: "accepted" | "improved";
}

/** Null where the key is absent. */
export interface Difference {
  key: string;
  before: string | null;
  after: string | null;
}

/** What one job came to, before any limit is applied. */
export interface Outcome {
  status: "measured" | "failed" | "infra" | "invalid" | "cancelled";
  attempt: Attempt;
  results: Result[];
  /** The integrity checks. */
  checks: Check[];
}
