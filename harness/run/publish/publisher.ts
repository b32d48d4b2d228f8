import type { SchedulerName } from "../../model/case.ts";
import type { Outcome, Status } from "../../model/verdict.ts";
import { Analyst, readAnalysis } from "../../reports/analysis/analyst.ts";
import { lastStatuses, newsOf } from "../../reports/notify/webhook.ts";
import type { RunResults } from "../../reports/results.ts";
import { JOB_LOG, readJobRecord } from "../../schedulers/script/folder.ts";
import type { ObjectStore } from "../../store/object-store.ts";
import type { Entry, JobState, RunState } from "../../store/run-state.ts";
import type { Project } from "../../suite/project.ts";
import { Background, unlessAborted } from "../../support/background.ts";
import { messageOf } from "../../support/errors.ts";
import { request } from "../../support/http.ts";
import { redact } from "../../support/redact.ts";
import type { Audience } from "./audience.ts";
import { Delivery } from "./delivery.ts";
import { JobStatus } from "./job-status.ts";

/** How long the end of a run waits for notifications, and an interrupted one for uploads and analyses. */
const NOTICE_SECONDS = 3;
const INTERRUPT_SECONDS = 10;

/** What a run tells the outside. Only `close` is waited for, once every job is gone, and nothing here throws. */
export interface RunObserver {
  noted(entry: Entry): void;
  interrupted(): void;
  /** May add links and analyses to the results, and then calls `save`. It changes no status. */
  close(results: RunResults, save: () => void): Promise<void>;
}

interface Context {
  project: Project;
  state: RunState;
  folder: string;
  store: ObjectStore;
  audience: Audience;
  clusterOf(scheduler: SchedulerName): Promise<string | undefined>;
  warn(message: string): void;
}

export class Publisher implements RunObserver {
  readonly #context: Context;
  readonly #hide = (text: string): string => redact(text, this.#context.audience.secrets);
  readonly #warn = (message: string): void => this.#context.warn(this.#hide(message));
  readonly #onError = (error: unknown): void => this.#warn(`publishing failed: ${messageOf(error)}`);
  readonly #notices = new Background(this.#onError);
  readonly #transfers = new Background(this.#onError);
  readonly #statuses = new Map<string, JobStatus | undefined>();
  readonly #delivery: Delivery;
  readonly #analyst: Analyst;

  constructor(context: Context) {
    const { signal } = this.#transfers;
    this.#context = context;
    this.#delivery = new Delivery({ ...context, signal, warn: this.#warn }, context.store);
    this.#analyst = new Analyst({ ...context.project, signal, warn: this.#warn });
  }

  noted(entry: Entry): void {
    // Later, so that none of this stands between the journal and a submission or a cancel.
    void this.#transfers.add(Promise.resolve().then(() => this.#handle(entry)));
  }

  interrupted(): void {
    this.#transfers.endIn(INTERRUPT_SECONDS);
  }

  async close(results: RunResults, save: () => void): Promise<void> {
    const webhook = this.#delivery.isRecorded ? this.#context.project.settings.webhook_url : undefined;
    // Read before this run's own verdicts are added.
    const before = webhook ? this.#statusesBefore(results) : undefined;
    if (before) await unlessAborted(before, this.#transfers.signal);
    await this.#transfers.settled();
    await this.#transfers.add(this.#deliver(results, save, Boolean(webhook)));

    for (const [name, status] of this.#statuses) {
      status?.end(undefined);
      this.#tellUpload(this.#context.state.jobs.get(name) as JobState);
    }
    if (webhook && before) void this.#notices.add(this.#announce(webhook, results, before));
    this.#notices.endIn(NOTICE_SECONDS);
    await this.#notices.settled();
  }

  async #handle(entry: Entry): Promise<void> {
    if (entry.type === "intent" && this.#delivery.isShared) this.#delivery.uploads.mark(false);
    const job = "name" in entry ? this.#context.state.jobs.get(entry.name) : undefined;
    const status = job?.jobId ? this.#statusOf(job) : undefined;
    if (entry.type === "started") status?.look();
    if (!job || entry.type !== "outcome") return;
    status?.end(entry.outcome);
    await this.#analyse(job, entry.outcome);
    await this.#delivery.uploads.sendJob(job).then(
      () => this.#tellUpload(job),
      (error) => {
        if (this.#transfers.signal.aborted) return;
        this.#warn(`an upload failed, and is tried again at the end of the run: ${messageOf(error)}`);
      },
    );
  }

  #statusOf(job: JobState): JobStatus | undefined {
    const { project, state, audience, clusterOf } = this.#context;
    if (!this.#statuses.has(job.name)) {
      const status = JobStatus.open(job, {
        ...{ env: project.env, run: state.header, audience, background: this.#notices },
        ...{ hide: this.#hide, warn: this.#warn, clusterOf: ({ scheduler }) => clusterOf(scheduler) },
      });
      this.#statuses.set(job.name, status);
    }
    return this.#statuses.get(job.name);
  }

  #tellUpload(job: JobState): void {
    const place = this.#delivery.uploads.placeOf(job);
    if (place) this.#statuses.get(job.name)?.uploaded(place.url);
  }

  async #analyse(job: JobState, { status, attempt }: Outcome): Promise<void> {
    const { audience } = this.#context;
    const options = audience.reportingOf(job.key).ai_analysis;
    if (status !== "failed" || !options?.enabled) return;
    const { failure, steps } = await readJobRecord(job.dir);
    const newestFirst = Object.values(steps)
      .map((step) => step.log)
      .reverse();
    const logs = [...new Set([failure?.log || JOB_LOG, JOB_LOG, ...newestFirst])];
    await this.#analyst.analyse({ testId: job.key, attempt, logs }, options, audience.secrets);
  }

  async #deliver(results: RunResults, save: () => void, hasWebhook: boolean): Promise<void> {
    for (const test of results.tests) {
      const failed = test.attempts.findLast((attempt) => attempt.cause);
      const analysis = failed && readAnalysis(failed.dir);
      if (analysis) test.aiAnalysis = analysis;
    }
    if (this.#delivery.isShared) return this.#delivery.finish(results, save);
    if (results.tests.some((test) => test.aiAnalysis)) save();
    if (hasWebhook) await this.#delivery.putIndex(results);
  }

  /** Undefined if they cannot be read. */
  #statusesBefore({ run, tests }: RunResults): Promise<Map<string, Status> | undefined> {
    const ids = tests.map((test) => test.id);
    return lastStatuses(this.#delivery.indexes, ids, run.cluster).catch(() => undefined);
  }

  async #announce(url: string, results: RunResults, before: Promise<Map<string, Status> | undefined>): Promise<void> {
    const { signal } = this.#notices;
    const news = newsOf(results, await unlessAborted(before, signal));
    if (!news) return;
    await request(url, {
      method: "POST",
      body: { text: this.#hide(news) },
      timeoutSeconds: NOTICE_SECONDS,
      signal,
    }).catch((error) => this.#warn(`the webhook was not told of this run: ${messageOf(error)}`));
  }
}
