import type { JobReport } from "../model/job-report.ts";
import type { Scheduler } from "../schedulers/scheduler.ts";
import type { Journal } from "../store/journal.ts";
import type { CancelReason, JobState } from "../store/run-state.ts";

/** How long a job may be missing from a healthy scheduler: one that was never acknowledged, and one that was. */
const UNSEEN_MS = 15_000;
const LOST_MS = 30_000;
/** Past its time limit, after which the scheduler is no longer trusted to end it. */
const OVERDUE_MS = 3_600_000;
/** Someone is waiting for an interrupt; for anything else, the night is long. */
const INTERRUPT_PATIENCE_MS = 75_000;
const PATIENCE_MS = 3_600_000;

/** In seconds; 0 is no limit. */
export interface JobLimits {
  queueTimeout: number;
  timeLimit: number;
}

/** What one job's polls mean. It is done once the journal has it ended or withdrawn, or we have given up asking. */
export class WatchedJob {
  readonly job: JobState;
  readonly #limits: JobLimits;
  readonly #journal: Journal;
  #last: JobReport | undefined;
  /** When it entered the queue, or left it. */
  #phaseSince: number;
  #missingSince: number | undefined;
  #giveUpAt = Number.POSITIVE_INFINITY;
  #hasGivenUp = false;
  #settlingSince: number | undefined;
  /** Polls since there was reason to expect news; undefined while there is none. */
  #eagerPolls: number | undefined;

  constructor(job: JobState, limits: JobLimits, journal: Journal, now: number) {
    this.job = job;
    this.#limits = limits;
    this.#journal = journal;
    this.#phaseSince = job.started?.startedAt ?? job.since;
    this.#last = job.started;
    // A job that outlived an interrupt is wanted again by the run that resumes.
    if (job.cancel && job.cancel.reason !== "interrupted") this.cancel(job.cancel.reason, now);
    if (job.jobId === undefined) this.expectNews();
  }

  get isDone(): boolean {
    return this.#hasGivenUp || this.job.ended !== undefined || this.job.withdrawn !== undefined;
  }

  get isUnwanted(): boolean {
    return this.#giveUpAt < Number.POSITIVE_INFINITY;
  }

  get isExpectingNews(): boolean {
    return this.#eagerPolls !== undefined;
  }

  get isSettling(): boolean {
    return this.#settlingSince !== undefined;
  }

  /** Seconds between polls that suit this job: short while it is young or about to end. */
  pollInterval(now: number, fixed: number | undefined): number {
    const age = (now - this.job.since) / 1000;
    const usual = fixed ?? Math.min(20, Math.max(2, age / 30));
    return this.#eagerPolls === undefined ? usual : Math.min(usual, 0.2 * 2 ** this.#eagerPolls);
  }

  expectNews(): void {
    this.#eagerPolls = 0;
  }

  cancel(reason: CancelReason, now: number, detail?: string): void {
    // Durable, or after a reboot our own cancel would look like someone else's.
    const isNews = !this.isUnwanted && this.job.cancel?.reason !== reason;
    if (isNews) this.#journal.note({ type: "cancel", name: this.job.name, reason, detail }, true);
    this.#giveUpAt = Math.min(this.#giveUpAt, now + (reason === "interrupted" ? INTERRUPT_PATIENCE_MS : PATIENCE_MS));
    this.expectNews();
  }

  /** Returns whether the job has newly left the queue, or waits for a new reason. */
  seen(report: JobReport, now: number): boolean {
    const { name } = this.job;
    const last = this.#last;
    this.#last = report;
    this.#missingSince = undefined;
    if (this.#eagerPolls !== undefined) this.#eagerPolls += 1;
    if (this.job.jobId === undefined) {
      this.#journal.note({ type: "submitted", name, jobId: report.jobId });
      if (!this.isUnwanted) this.#eagerPolls = undefined;
    }
    if (report.phase === "ended") {
      this.#journal.note({ type: "ended", name, report });
      return false;
    }

    const hasMoved = report.phase !== (last?.phase ?? "queued");
    if (hasMoved) this.#phaseSince = now;
    if (hasMoved && report.phase === "running") this.#journal.note({ type: "started", name, report });
    if (this.isUnwanted) this.#hasGivenUp = now >= this.#giveUpAt;
    // Twice running, because a controller that has just started gives odd reasons.
    else if (report.blocked && last?.blocked) this.cancel("blocked", now, report.reason);
    else if (now > this.#deadline()) {
      this.cancel(report.phase === "queued" ? "queue_timeout" : "overdue", now, report.reason ?? report.state);
    } else if (report.blocked) this.expectNews();
    return hasMoved || (report.phase === "queued" && report.reason !== last?.reason);
  }

  async missing(now: number, scheduler: Scheduler): Promise<void> {
    const { name, jobId, started } = this.job;
    if (this.#eagerPolls !== undefined) this.#eagerPolls += 1;
    this.#missingSince ??= now;
    if (now - this.#missingSince < (jobId === undefined ? UNSEEN_MS : LOST_MS)) return;

    const neverStarted = await scheduler.revoke(this.job).catch(() => undefined);
    if (neverStarted === undefined && now - this.#missingSince < LOST_MS) return;
    if (neverStarted && jobId === undefined) {
      const cause = { class: "not_submitted", message: "the submission never reached the scheduler" };
      this.#journal.note({ type: "withdrawn", name, cause });
    } else {
      const report: JobReport = { nodes: [], ...started, jobId: jobId ?? "", phase: "ended", state: "LOST" };
      this.#journal.note({ type: "ended", name, report });
    }
  }

  /** It has ended, and its scheduler is still fetching its files or removing it. */
  settling(now: number): void {
    this.#eagerPolls = this.isSettling ? (this.#eagerPolls ?? 0) + 1 : 0;
    this.#settlingSince ??= now;
    if (now >= Math.min(this.#giveUpAt, this.#settlingSince + PATIENCE_MS)) this.#hasGivenUp = true;
  }

  /** A failed query changes no job's state. It can only use up our patience. */
  unreachable(now: number, outageSince: number): void {
    this.#missingSince = undefined;
    const { timeLimit } = this.#limits;
    const mustBeOver = this.#deadline() + (this.#last?.phase === "running" ? 0 : timeLimit * 1000);
    if (now >= this.#giveUpAt || (now - outageSince > PATIENCE_MS && now > mustBeOver)) this.#hasGivenUp = true;
  }

  #deadline(): number {
    const { queueTimeout, timeLimit } = this.#limits;
    const [limit, slack] = this.#last?.phase === "running" ? [timeLimit, OVERDUE_MS] : [queueTimeout, 0];
    return limit > 0 ? this.#phaseSince + limit * 1000 + slack : Number.POSITIVE_INFINITY;
  }
}
