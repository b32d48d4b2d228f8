import type { Point, Result } from "../metrics/result.ts";
import type { Waiver } from "./case.ts";
import type { Location } from "./problem.ts";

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
  endedAt?: string;
  gpuHours: number;
  /** Why it broke, if it did. */
  cause?: Cause;
  /** What really ran, as flat dotted keys: versions, image, model revision, GPU. */
  identity?: Record<string, string>;
  /** The nodes blamed for a node or GPU fault. */
  suspectNodes?: string[];
}

export interface Verdict {
  id: string;
  /** Under `rerun --repeat`: which repetition, from 1. */
  repeat?: number;
  status: Status;
  cause?: Cause;
  attempts: Attempt[];
  results: Result[];
  checks: Check[];
  /** The figures come from a simulator or a mock engine. */
  simulated: boolean;
  gpuHours: number;
  waiver?: Waiver & { ageDays?: number; expired: boolean };
  notes: string[];
}

/** What one job came to, before any limit is applied. */
export interface Outcome {
  status: "measured" | "failed" | "infra" | "invalid" | "cancelled";
  attempt: Attempt;
  results: Result[];
  /** The integrity checks. */
  checks: Check[];
  notes: string[];
}
