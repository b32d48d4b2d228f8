import type { Listing, SchedulerName } from "../model/case.ts";
import type { JobHandle, JobReport } from "../model/job-report.ts";
import type { Location } from "../model/problem.ts";
import type { Cause, Outcome, Verdict } from "../model/verdict.ts";

/** What a run was asked to do: enough, with its tests' stored configs, to resume or replay it. */
export interface RunHeader {
  id: string;
  startedAt: string;
  scheduler: SchedulerName;
  simulate: boolean;
  images: string[];
  /** With secrets hidden. They are already applied to the stored configs. */
  edits: string[];
  labels: Record<string, string>;
  track: string;
  /** The `gpu_type` setting. */
  gpuType?: string;
  /** Whether its results may enter the history. */
  record: boolean;
  /** The run whose tests it replays. */
  replayOf?: string;
  /** Under `--shard`; it counts from 1. */
  shard?: { index: number; count: number };
  /** The site's aliases as they were. */
  aliases: { containers?: Record<string, string>; model_paths?: Record<string, string> };
}

export interface StoredTest {
  /** Its ID, made unique where a test is repeated. */
  key: string;
  id: string;
  repeat?: number;
  file: string;
  simulated?: boolean;
  /** Relative to the run's folder. Absent if the config was invalid. */
  config?: string;
  /** Under `--set`: the same without the edits. */
  unedited?: string;
  files: { path: string; sha256: string }[];
  /** The variables that its config requires or mentions, secrets apart. */
  env: Record<string, string>;
  listing?: Listing;
  skip?: { reason: string; location: Location };
  /** The IDs of the tests that it waits for. */
  needs?: string[];
  /** Absent where they are the usual ones. */
  headlineMetrics?: string[];
}

/** Why the harness itself cancels a job. */
export type CancelReason = "interrupted" | "blocked" | "queue_timeout" | "overdue";

export type Entry =
  | { type: "run"; format: number; run: RunHeader }
  | { type: "test"; test: StoredTest }
  /** Durable before the submission, so that no job can exist unrecorded. */
  | { type: "intent"; key: string; job: JobHandle; scheduler: SchedulerName; avoidNodes: string[] }
  | { type: "submitted"; name: string; jobId: string; cluster?: string }
  /** It never became a job. */
  | { type: "withdrawn"; name: string; cause: Cause }
  | { type: "started"; name: string; report: JobReport }
  | { type: "cancel"; name: string; reason: CancelReason; detail?: string }
  | { type: "ended"; name: string; report: JobReport }
  | { type: "outcome"; name: string; outcome: Outcome }
  | { type: "verdict"; key: string; verdict: Verdict };

export interface JobState extends JobHandle {
  key: string;
  scheduler: SchedulerName;
  avoidNodes: string[];
  withdrawn?: Cause;
  started?: JobReport;
  cancel?: { reason: CancelReason; detail?: string };
  ended?: JobReport;
  outcome?: Outcome;
}

export interface TestState extends StoredTest {
  jobs: JobState[];
  verdict?: Verdict;
}

/** The sum of a journal's entries. */
export class RunState {
  readonly header: RunHeader;
  readonly tests = new Map<string, TestState>();
  readonly jobs = new Map<string, JobState>();
  // Kept as the entries come, since a run asks for them after each one.
  readonly #keysById = new Map<string, Set<string>>();
  readonly #openJobs = new Map<string, JobState>();
  readonly #judged = new Set<string>();

  constructor(header: RunHeader) {
    this.header = header;
  }

  apply(entry: Entry): void {
    if (entry.type === "run") return;
    if (entry.type === "test") {
      const { key, id } = entry.test;
      this.tests.set(key, { jobs: [], ...entry.test });
      this.#keysById.set(id, (this.#keysById.get(id) ?? new Set<string>()).add(key));
      this.#judged.delete(key);
    } else if (entry.type === "verdict") this.#setVerdict(entry.key, entry.verdict);
    else if (entry.type === "intent") {
      const job = { ...entry.job, key: entry.key, scheduler: entry.scheduler, avoidNodes: entry.avoidNodes };
      this.jobs.set(job.name, job);
      this.#openJobs.set(job.name, job);
      this.tests.get(entry.key)?.jobs.push(job);
      // A resumed run takes up a test that was cut short.
      this.#setVerdict(entry.key, undefined);
    } else {
      Object.assign(this.jobs.get(entry.name) ?? {}, changeOf(entry));
      if (entry.type === "withdrawn" || entry.type === "ended") this.#openJobs.delete(entry.name);
    }
  }

  /** Jobs that may hold nodes, or a place in the queue. */
  openJobs(): JobState[] {
    return [...this.#openJobs.values()];
  }

  /** The keys under which the run has this test: several if it is repeated. */
  keysOf(id: string): string[] {
    return [...(this.#keysById.get(id) ?? [])];
  }

  get verdictCount(): number {
    return this.#judged.size;
  }

  #setVerdict(key: string, verdict: Verdict | undefined): void {
    const test = this.tests.get(key);
    if (!test) return;
    test.verdict = verdict;
    if (verdict) this.#judged.add(key);
    else this.#judged.delete(key);
  }
}

function changeOf(entry: Extract<Entry, { name: string }>): Partial<JobState> {
  switch (entry.type) {
    case "submitted":
      return { jobId: entry.jobId, ...(entry.cluster && { cluster: entry.cluster }) };
    case "withdrawn":
      return { withdrawn: entry.cause };
    case "started":
      return { started: entry.report };
    case "cancel":
      return { cancel: { reason: entry.reason, detail: entry.detail } };
    case "ended":
      return { ended: entry.report };
    case "outcome":
      return { outcome: entry.outcome };
  }
}
