import pLimit from "p-limit";
import type { Cause } from "../model/verdict.ts";
import type { JobRequest, Scheduler, Submission } from "../schedulers/scheduler.ts";
import type { Journal } from "../store/journal.ts";
import type { Clock } from "../support/clock.ts";
import { formatDuration } from "../support/duration.ts";
import { InputError, isDiskFull, writeFailure } from "../support/errors.ts";

export const INTERRUPTED: Cause = {
  class: "interrupted",
  message: "the run was stopped before this test had a result",
};

export interface SubmitContext {
  journal: Journal;
  clock: Clock;
  stopped: AbortSignal;
  say(key: string, message: string): void;
}

/** Submits one job at a time, and waits out the scheduler's "not now". */
export class Submitter {
  readonly #context: SubmitContext;
  readonly #oneAtATime = pLimit(1);
  readonly #waiting = new Set<AbortController>();
  /** Since when nothing has been accepted and no job has ended. Shared, so that a long list gives up together. */
  #stuckSince: number | undefined;

  constructor(context: SubmitContext) {
    this.#context = context;
    context.stopped.addEventListener("abort", () => {
      for (const waiter of this.#waiting) waiter.abort();
    });
  }

  /** Afterwards the journal has the job as submitted, as withdrawn, or, if nobody knows, as neither. */
  async submit(key: string, scheduler: Scheduler, job: JobRequest, patienceSeconds: number): Promise<void> {
    const { journal, clock, stopped, say } = this.#context;
    const { name } = job;
    const withdraw = (cause: Cause): void => journal.note({ type: "withdrawn", name, cause });
    for (let tries = 0; ; tries++) {
      let answer: Submission | undefined;
      try {
        answer = await this.#oneAtATime(() => (stopped.aborted ? undefined : scheduler.submit(job)));
      } catch (error) {
        return withdraw(unwritable(job.dir, error));
      }
      if (!answer) return withdraw(INTERRUPTED);
      if (answer.outcome === "refused") return withdraw({ class: "submission", message: answer.message });
      if (answer.outcome === "unknown") return say(key, `looking for the job, which may exist: ${answer.message}`);
      if (answer.outcome === "accepted") {
        journal.note({ type: "submitted", name, jobId: answer.jobId, cluster: answer.cluster });
        if (tries > 0) this.roomMayHaveFreed();
        this.#stuckSince = undefined;
        return say(key, `queued as job ${answer.jobId}${answer.message ? ` (${answer.message})` : ""}`);
      }

      this.#stuckSince ??= clock.now();
      if (patienceSeconds > 0 && clock.now() - this.#stuckSince >= patienceSeconds * 1000) {
        const message = `no job was accepted for ${formatDuration(patienceSeconds)}: ${answer.message}`;
        return withdraw({ class: "queue_timeout", message });
      }
      if (tries === 0) say(key, `waiting to submit: ${answer.message.split("\n")[0]}`);
      await this.#wait(Math.min(120, 2 ** (tries + 1)));
    }
  }

  /** Wakes one waiter: all of them at once would flood the controller. */
  roomMayHaveFreed(): void {
    this.#stuckSince = undefined;
    const [longestWaiting] = this.#waiting;
    if (!longestWaiting) return;
    this.#waiting.delete(longestWaiting);
    longestWaiting.abort();
  }

  async #wait(seconds: number): Promise<void> {
    const { clock, stopped } = this.#context;
    if (stopped.aborted) return;
    const waiter = new AbortController();
    this.#waiting.add(waiter);
    await clock.sleep(seconds, waiter.signal);
    this.#waiting.delete(waiter);
  }
}

/** Why a job could not be prepared. */
export function unwritable(what: string, error: unknown): Cause {
  if (error instanceof InputError) return { class: "config", message: error.message };
  return { class: isDiskFull(error) ? "disk_full" : "storage", message: writeFailure(what, error) };
}
