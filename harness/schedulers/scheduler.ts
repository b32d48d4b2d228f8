import type { LaunchPlan } from "../model/plan.ts";

/** Runs launch plans somewhere. A job is known by its unique name; its id is only ever trusted together with that. */
export interface Scheduler {
  /** Throws an InputError if jobs cannot be run here. */
  describe(): Promise<Cluster>;
  submit(job: JobRequest): Promise<Submission>;
  /** By name, in a fixed number of queries. Jobs that it does not know are left out. Throws if it could not ask. */
  poll(jobs: JobHandle[]): Promise<Map<string, JobReport>>;
  /** Only for jobs that a poll has just reported. Success proves nothing: poll again. */
  cancel(jobs: JobHandle[]): Promise<void>;
  /** A last resort as the process exits. */
  cancelSync(jobs: JobHandle[]): void;
  /** A hint that costs the cluster nothing: time to poll. */
  seemsEnded(job: JobHandle): boolean;
  /** Makes sure that a job which cannot be found never starts. False if it already has. */
  revoke(job: JobHandle): Promise<boolean>;
}

export interface Cluster {
  name: string;
  supportsSegment: boolean;
  startsContainers: boolean;
  /** Whether jobs hold GPUs, and write to a file system that may lag. */
  remote: boolean;
}

export interface JobHandle {
  /** Letters, digits, `.`, `_` and `-`. */
  name: string;
  dir: string;
  /** Epoch milliseconds, from before the submission. */
  since: number;
  jobId?: string;
}

export interface JobRequest extends JobHandle {
  testId: string;
  plan: LaunchPlan;
  /** Secrets, and stored variables: given to the job and never written down. */
  env: Record<string, string>;
  nodejs: string;
  avoidNodes: string[];
  startupTimeoutSeconds?: number;
  stallTimeoutSeconds: number;
  /** Extended expressions over servers' logs. */
  watch: { fatal: string[]; harmless: string[] };
}

export type Submission =
  | { outcome: "accepted"; jobId: string; message?: string }
  /** For good. */
  | { outcome: "refused"; message: string }
  /** Certainly not submitted, and worth trying later. */
  | { outcome: "deferred"; message: string }
  /** It may or may not exist. */
  | { outcome: "unknown"; message: string };

export interface JobReport {
  jobId: string;
  phase: "queued" | "running" | "ended";
  /** Slurm's words, which the other schedulers borrow. */
  state: string;
  reason?: string;
  /** It is queued for a reason that waiting cannot cure. */
  blocked?: boolean;
  /** As `code:signal`. */
  exit?: string;
  nodes: string[];
  failedNodes?: string[];
  startedAt?: number;
  endedAt?: number;
}
