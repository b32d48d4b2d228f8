import type { JobReport } from "../model/job-report.ts";
import type { Scheduler } from "../schedulers/scheduler.ts";
import type { Journal } from "../store/journal.ts";
import type { JobState } from "../store/run-state.ts";
import type { Clock } from "../support/clock.ts";
import { messageOf } from "../support/errors.ts";
import { type JobLimits, WatchedJob } from "./watched-job.ts";

const LONGEST_BACKOFF_SECONDS = 60;

export interface WatchContext {
  journal: Journal;
  clock: Clock;
  /** Adaptive if absent. */
  pollSeconds?: number;
  /** The least time between looks for jobs' end markers. */
  tickSeconds?: number;
  onProgress(job: JobState, report: JobReport): void;
  warn(message: string): void;
}

/** Follows all of a run's jobs on one scheduler, with one query for them all. */
export class Watcher {
  readonly #scheduler: Scheduler;
  readonly #context: WatchContext;
  readonly #watched = new Map<WatchedJob, { onLeaving(): void; onDone(): void }>();
  #isLooping = false;
  #isStopping = false;
  #outage: { since: number; failures: number } | undefined;

  constructor(scheduler: Scheduler, context: WatchContext) {
    this.#scheduler = scheduler;
    this.#context = context;
  }

  /**
   * Resolves when the journal says how the job ended. If it then does not, the job may still be live.
   * `onLeaving` may be called earlier, once its work is over and the cluster is only clearing up.
   */
  watch(job: JobState, limits: JobLimits, onLeaving = (): void => {}): Promise<void> {
    const { journal, clock } = this.#context;
    const watched = new WatchedJob(job, limits, journal, clock.now());
    if (this.#isStopping) watched.cancel("interrupted", clock.now());
    return new Promise((onDone) => {
      this.#watched.set(watched, { onLeaving, onDone });
      if (!this.#isLooping) void this.#loop();
    });
  }

  /** Cancels every job, those still to be watched included. */
  stop(): void {
    this.#isStopping = true;
    for (const watched of this.#watched.keys()) watched.cancel("interrupted", this.#context.clock.now());
  }

  async #loop(): Promise<void> {
    this.#isLooping = true;
    while (this.#watched.size > 0) {
      await this.#untilPollIsDue();
      await this.#poll([...this.#watched.keys()]);
      for (const [watched, { onDone }] of this.#watched) {
        if (!watched.isDone) continue;
        this.#watched.delete(watched);
        onDone();
      }
    }
    this.#isLooping = false;
  }

  async #untilPollIsDue(): Promise<void> {
    const { clock, pollSeconds, tickSeconds = 0.1 } = this.#context;
    const since = clock.now();
    let youngest = 0;
    for (;;) {
      // A marker is a file on a shared disk: many jobs, and old ones, are looked at less often.
      const tick = Math.max(tickSeconds, this.#watched.size / 500, Math.min(youngest / 600, 0.5));
      await clock.sleep(Math.min(tick, pollSeconds ?? 1));
      let interval = Number.POSITIVE_INFINITY;
      youngest = Number.POSITIVE_INFINITY;
      for (const watched of this.#watched.keys()) {
        if (!watched.isExpectingNews && this.#scheduler.seemsEnded(watched.job)) watched.expectNews();
        youngest = Math.min(youngest, (clock.now() - watched.job.since) / 1000);
        interval = Math.min(interval, watched.pollInterval(clock.now(), pollSeconds));
      }
      const longest = this.#isStopping ? 2 : LONGEST_BACKOFF_SECONDS;
      const backoff = this.#outage ? Math.min(longest, 2 ** (this.#outage.failures - 1)) : 0;
      if (clock.now() - since >= Math.max(interval, backoff) * 1000) return;
    }
  }

  async #poll(batch: WatchedJob[]): Promise<void> {
    const { clock, onProgress, warn } = this.#context;
    let reports: Map<string, JobReport>;
    try {
      reports = await this.#scheduler.poll(batch.map((watched) => watched.job));
    } catch (error) {
      if (!this.#outage) warn(`the scheduler does not answer; still trying: ${messageOf(error)}`);
      this.#outage = { since: this.#outage?.since ?? clock.now(), failures: (this.#outage?.failures ?? 0) + 1 };
      for (const watched of batch) watched.unreachable(clock.now(), this.#outage.since);
      return;
    }
    if (this.#outage) warn("the scheduler answers again");
    this.#outage = undefined;

    const unwanted: JobState[] = [];
    const unsettled = await this.#settle(batch, reports);
    for (const watched of batch.filter((each) => !unsettled.has(each))) {
      const report = reports.get(watched.job.name);
      if (!report) await watched.missing(clock.now(), this.#scheduler);
      else if (watched.seen(report, clock.now())) onProgress(watched.job, report);
      if (report && report.phase !== "ended" && watched.isUnwanted) unwanted.push(watched.job);
      // A site's epilog may take minutes, which the next job can spend in the queue.
      if (report?.state === "COMPLETING") this.#watched.get(watched)?.onLeaving();
    }
    // The next poll shows whether it worked.
    if (unwanted.length > 0) await this.#scheduler.cancel(unwanted).catch(() => {});
  }

  /** A job has ended, for the journal, only once its files are here and nothing of it is left. Returns those still short of that. */
  async #settle(batch: WatchedJob[], reports: Map<string, JobReport>): Promise<Set<WatchedJob>> {
    const { clock, warn } = this.#context;
    const unsettled = new Set<WatchedJob>();
    const settle = async (watched: WatchedJob): Promise<void> => {
      const { job } = watched;
      const report = reports.get(job.name);
      if (report?.phase !== "ended" || !this.#scheduler.settle) return;
      const settled = await this.#scheduler.settle(job, report).catch((error) => {
        if (!watched.isSettling)
          warn(`job ${report.jobId} has ended, but is not put away yet; still trying: ${messageOf(error)}`);
        return undefined;
      });
      if (settled) return void reports.set(job.name, settled);
      unsettled.add(watched);
      watched.settling(clock.now());
    };
    await Promise.all(batch.map(settle));
    return unsettled;
  }
}
