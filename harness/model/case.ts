import type { Point } from "../metrics/result.ts";
import type { Job } from "./job.ts";
import type { PodSettings } from "./pods.ts";
import type { Location, Problem } from "./problem.ts";
import type { Reporting } from "./reporting.ts";

export const SCHEDULERS = ["slurm", "kubernetes", "local"] as const;
export type SchedulerName = (typeof SCHEDULERS)[number];

/** One test, whatever dialect it was written in. */
export interface Case {
  id: string;
  name: string;
  source: Source;
  /** Only those whose `when.variant` matches; `when.cluster` is left for the run to decide. */
  thresholds: Threshold[];
  /** A fraction. */
  maxErrorRate: number;
  waiver?: Waiver;
  resilience: Resilience;
  /** Tests that must end first, as written: what a test list takes, or `:variant` for one of the same file. */
  needs: string[];
  /** Variables that must be set at submission. */
  requiresEnv: string[];
  /** What defines the measurement, as flat dotted keys: no image, versions, limits, secrets or Slurm settings. */
  seriesKey: Record<string, string>;
  /** The metrics that are judged against history, where the config changes the set. */
  headlineMetrics?: string[];
  scheduler?: SchedulerName;
  /** The site's, with the config's over them. */
  pods?: PodSettings;
  /** What the config calls its run, such as its experiment. */
  labels?: Record<string, string>;
  /** Present if its results also go into TensorRT-LLM's CSV file. */
  perfLabels?: PerfLabels;
  job: Job;
  /** The values behind the job's secret references. Never stored or shown. */
  secrets: Record<string, string>;
  /** The config's own, without the site's. It is a function so that its credentials are in no copy of the case. */
  reporting?(): Reporting;
  /** Where a key, given in the spelling of schema 2, stands in the user's files, and how they spell it. */
  locate(key: string): Omit<Problem, "message">;
}

export interface PerfLabels {
  model: string;
  precision: string;
  gpuType: string;
  /** As its list named it. */
  name?: string;
}

/** What a test's line in a list says of it. */
export interface Listing {
  /** Another harness's name for it. */
  alias?: string;
  /** In place of the config's own. */
  timeLimitSeconds?: number;
}

export interface Source {
  dialect: string;
  /** The file itself and all that it extends, as absolute paths, with the SHA-256 of each one's text. */
  files: { path: string; sha256: string }[];
  /** This variant alone as YAML that loads again by itself: merged, edited by `--set`, secrets left out. */
  resolved: string;
}

/** What loading gives for each variant of a file, valid or not. */
export interface LoadedCase {
  id: string;
  /** As given. */
  file: string;
  name: string;
  tags: string[];
  gpuType?: string;
  /** It does not run on this site's GPU. One that is only assumed does not hold against a file named by its path. */
  unsuited?: { reason: string; isAssumed: boolean };
  listing?: Listing;
  /** Its file could not be expanded, so it stands for whatever variants that has. */
  isUnexpanded?: boolean;
  errors: Problem[];
  warnings: Problem[];
  /** Absent if there are errors. */
  case?: Case;
}

export interface Threshold {
  metric: string;
  at?: Point;
  min?: number;
  max?: number;
  reference?: number;
  /** How far past `reference` the metric may go in its bad direction. */
  tolerance?: { fraction: number } | { absolute: number };
  /** Judge `reference` by a one-sided test at this error rate and the real sample count, in place of `tolerance`. */
  hypothesis?: { alpha: number; beta: number; sigma: number };
  /** Judge only the best value among the results that meet all of these limits. */
  bestWithin?: { metric: string; min?: number; max?: number }[];
  /** A glob over the cluster's name. */
  cluster?: string;
  location: Location;
}

export interface Waiver {
  reason: string;
  /** ISO dates. It holds through the whole of `until`. */
  since?: string;
  until?: string;
}

/** The cluster's faults that are retried unless a config says otherwise. */
export const DEFAULT_RETRY_ON = ["node_failure", "preempted", "gpu_fault", "lost"] as const;
/** All that `retry_on` may name. */
export const RETRYABLE = [
  ...DEFAULT_RETRY_ON,
  "host_oom",
  "container",
  "port_in_use",
  "disk_full",
  "collective",
  "kv_transfer",
  "discovery",
  "queue_timeout",
] as const;

export interface Resilience {
  maxRetries: number;
  retryOn: (typeof RETRYABLE)[number][];
  backoffInitialSeconds: number;
  backoffMaxSeconds: number;
  /** The run's setting if absent. */
  queueTimeoutSeconds?: number;
  /** From the job's start to its first benchmark step. Each probe has its own limit as well. */
  startupTimeoutSeconds?: number;
  /** How long every log may stay silent; 0 is for ever. */
  stallTimeoutSeconds: number;
}

export const DEFAULT_RESILIENCE: Resilience = {
  maxRetries: 2,
  retryOn: [...DEFAULT_RETRY_ON],
  backoffInitialSeconds: 30,
  backoffMaxSeconds: 300,
  stallTimeoutSeconds: 3600,
};
