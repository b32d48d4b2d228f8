import type { JobHandle, JobReport } from "../model/job-report.ts";
import type { LogWatch } from "../model/log-watch.ts";
import type { LaunchPlan } from "../model/plan.ts";

/** Runs launch plans somewhere. */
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
  /**
   * Where jobs do not write to their own folders: fetches an ended job's files, then removes what is left of it.
   * Gives the report to keep, or undefined until that is done. It may be repeated, also by another process.
   */
  settle?(job: JobHandle, ended: JobReport): Promise<JobReport | undefined>;
  /** Likewise: a folder with a job's logs and record so far. */
  peek?(job: JobHandle): Promise<string>;
}

export interface Cluster {
  name: string;
  supportsSegment: boolean;
  startsContainers: boolean;
  /** Whether jobs hold GPUs, and write to a file system that may lag. */
  remote: boolean;
  /** Jobs share neither files nor variables with the runner. */
  isolated?: boolean;
}

export interface JobRequest extends JobHandle {
  testId: string;
  plan: LaunchPlan;
  /** Secrets, and stored variables: given to the job and never written down. */
  env: Record<string, string>;
  /** Variables that it must not inherit: the harness's own credentials. */
  withheld?: string[];
  nodejs: string;
  avoidNodes: string[];
  startupTimeoutSeconds?: number;
  stallTimeoutSeconds: number;
  watch: LogWatch;
}

export type Submission =
  | { outcome: "accepted"; jobId: string; cluster?: string; message?: string }
  /** For good. */
  | { outcome: "refused"; message: string }
  /** Certainly not submitted, and worth trying later. */
  | { outcome: "deferred"; message: string }
  /** It may or may not exist. */
  | { outcome: "unknown"; message: string };
