import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Resilience, SchedulerName } from "../model/case.ts";
import type { JobReport } from "../model/job-report.ts";
import { type Cause, isGreen, type Outcome, type Status, type Verdict } from "../model/verdict.ts";
import type { JobRequest, Scheduler } from "../schedulers/scheduler.ts";
import type { JobState } from "../store/run-state.ts";
import { formatDuration } from "../support/duration.ts";
import { harnessFault, isUnfinished, type NextStep, nextStep } from "./next-step.ts";
import { unmetNeed } from "./prerequisites.ts";
import { INTERRUPTED, Submitter, unwritable } from "./submitter.ts";
import type { JobLimits } from "./watched-job.ts";
import { type WatchContext, Watcher } from "./watcher.ts";
import { type Demand, demandsOf, type Release, type Sized, Window, type WindowSettings } from "./window.ts";

/** A test as the coordinator sees it. Its entry must already be in the journal. */
export interface RunnableTest extends Sized {
  scheduler: SchedulerName;
  resilience: Resilience;
  limits: JobLimits;
  /** Its nth job, from 1, with a name and folder of its own. */
  job(number: number, since: number): Promise<JobRequest>;
  inspect(job: JobState, ended: JobReport): Promise<Outcome>;
  /** Once a job has measured all that it should. It may ask for another. */
  judge(jobs: JobState[]): Promise<Verdict | Extract<NextStep, { kind: "submit" }>>;
  /** The verdict of a test that ends any other way. */
  conclude(jobs: JobState[], status: Status, cause: Cause): Promise<Verdict>;
}

export interface CoordinatorContext extends Omit<WatchContext, "onProgress"> {
  schedulers: Record<SchedulerName, Scheduler>;
  window: WindowSettings;
  /** Stop after this many red verdicts; 0 never does. */
  bail: number;
  say(key: string, message: string): void;
}

/** A test's place in the window. */
interface Slot {
  demand: Demand;
  release?: Release;
}

const OUTAGE: Cause = {
  class: "scheduler_outage",
  message: "the scheduler did not say what became of the job, which may still be live",
  hint: "When it is back, --resume picks the job up and disagg cleanup cancels it.",
};

/** Takes tests from first submission to verdict. Every step is journalled, so it can take over from a dead harness. */
export class Coordinator {
  readonly #context: CoordinatorContext;
  readonly #stopping = new AbortController();
  readonly #window: Window;
  /** Jobs that get their places together reach the cluster's queue in the window's order. */
  readonly #inOrder = pLimit(1);
  readonly #submitter: Submitter;
  readonly #watchers = new Map<SchedulerName, Watcher>();
  readonly #endings = new Map<string, Promise<Verdict>>();
  #redVerdicts = 0;

  constructor(context: CoordinatorContext) {
    this.#context = context;
    setMaxListeners(0, this.#stopping.signal);
    this.#window = new Window(context.window, () => context.clock.now());
    this.#submitter = new Submitter({ ...context, stopped: this.#stopping.signal });
  }

  get isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** What a test needs has its verdict, or is started no later. Jobs that are in flight already keep their places. */
  start(tests: RunnableTest[]): Promise<Verdict>[] {
    const slots = demandsOf(tests).map((demand, index): Slot => {
      const last = this.#jobsOf(tests[index] as RunnableTest).at(-1);
      if (!last || last.ended || last.withdrawn) return { demand };
      return { demand, release: this.#window.occupy(demand, last.started?.startedAt) };
    });
    return tests.map((test, index) => {
      const ending = this.#run(test, slots[index] as Slot);
      this.#endings.set(test.key, ending);
      return ending;
    });
  }

  /** Journals a verdict, also one that needed no job. */
  settle(key: string, verdict: Verdict): Verdict {
    const { journal, bail, say } = this.#context;
    journal.note({ type: "verdict", key, verdict });
    say(key, verdict.status);
    if (!isGreen(verdict.status) && ++this.#redVerdicts === bail) this.stop();
    return verdict;
  }

  /** Submits nothing more and cancels what is in flight. Each test still gets its verdict. */
  stop(): void {
    if (this.isStopped) return;
    this.#stopping.abort();
    for (const watcher of this.#watchers.values()) watcher.stop();
  }

  async #run(test: RunnableTest, slot: Slot): Promise<Verdict> {
    try {
      const failAlone = (error: unknown): Promise<Verdict> =>
        test.conclude(this.#jobsOf(test), "infra", harnessFault(error));
      return this.settle(test.key, await this.#decide(test, slot).catch(failAlone));
    } finally {
      slot.release?.();
    }
  }

  async #decide(test: RunnableTest, slot: Slot): Promise<Verdict> {
    const { journal, clock, bail, say } = this.#context;
    const jobs = this.#jobsOf(test);
    const unmet = jobs.length === 0 && test.needs?.length ? await this.#awaitNeeds(test.needs) : undefined;
    if (unmet) return test.conclude(jobs, "cancelled", this.isStopped ? INTERRUPTED : unmet);
    // What stopped an earlier harness, such as a full disk, may have been mended since.
    let isSecondChance = isUnfinished(jobs.at(-1)?.withdrawn, false);
    // Under --bail the verdict comes first, or a job would be submitted only to be cancelled.
    const makeRoom = (): void => void (bail === 0 && slot.release?.());
    for (;;) {
      const job = jobs.at(-1);
      if (job && !job.withdrawn && !job.ended) {
        await this.#watcherFor(job.scheduler).watch(job, test.limits, makeRoom);
        if (!job.ended && !job.withdrawn) {
          return this.isStopped ? test.conclude(jobs, "cancelled", INTERRUPTED) : test.conclude(jobs, "infra", OUTAGE);
        }
        this.#submitter.roomMayHaveFreed();
      }
      makeRoom();
      if (job?.ended && !job.outcome) {
        journal.note({ type: "outcome", name: job.name, outcome: await test.inspect(job, job.ended) });
      }

      const counted = isSecondChance ? jobs.slice(0, -1) : jobs;
      const next = nextStep(counted, test.resilience);
      isSecondChance = false;
      if (next.kind === "conclude") return test.conclude(jobs, next.status, next.cause);
      const step = next.kind === "judge" ? await test.judge(counted) : next;
      if ("status" in step) return step;

      slot.release?.();
      if (step.why && !this.isStopped) {
        say(test.key, step.delaySeconds > 0 ? `${step.why}, in ${formatDuration(step.delaySeconds)}` : step.why);
      }
      if (step.delaySeconds > 0) await clock.sleep(step.delaySeconds, this.#stopping.signal);
      if (!this.isStopped) slot.release = await this.#window.acquire(slot.demand);
      if (this.isStopped) return test.conclude(jobs, "cancelled", INTERRUPTED);
      const fault = await this.#submit(test, jobs.length + 1, step.avoidNodes);
      if (fault) return test.conclude(jobs, fault.class === "config" ? "invalid" : "infra", fault);
    }
  }

  async #awaitNeeds(keys: string[]): Promise<Cause | undefined> {
    // Lets `start` reach the tests that come after this one.
    await Promise.resolve();
    const { tests } = this.#context.journal.state;
    return unmetNeed(await Promise.all(keys.flatMap((key) => this.#endings.get(key) ?? tests.get(key)?.verdict ?? [])));
  }

  async #submit(test: RunnableTest, number: number, avoidNodes: string[]): Promise<Cause | undefined> {
    const { journal, clock, schedulers } = this.#context;
    let request: JobRequest;
    try {
      request = { ...(await this.#inOrder(() => test.job(number, clock.now()))), avoidNodes };
      const { name, dir, since, identity, cluster } = request;
      const job = { name, dir, since, identity, cluster };
      journal.commit({ type: "intent", key: test.key, job, scheduler: test.scheduler, avoidNodes });
    } catch (error) {
      return unwritable("the job's record, so it was not submitted", error);
    }
    await this.#submitter.submit(test.key, schedulers[test.scheduler], request, test.limits.queueTimeout);
    return undefined;
  }

  #jobsOf(test: RunnableTest): JobState[] {
    const state = this.#context.journal.state.tests.get(test.key);
    if (!state) throw new Error(`${test.key} is not in the journal`);
    return state.jobs;
  }

  #watcherFor(name: SchedulerName): Watcher {
    const { schedulers, say } = this.#context;
    const onProgress = (job: JobState, { phase, reason, nodes }: JobReport): void => {
      if (phase === "running") say(job.key, nodes.length > 0 ? `running on ${nodes.join(", ")}` : "running");
      else if (reason) say(job.key, `queued: ${reason}`);
    };
    const watcher = this.#watchers.get(name) ?? new Watcher(schedulers[name], { ...this.#context, onProgress });
    this.#watchers.set(name, watcher);
    if (this.isStopped) watcher.stop();
    return watcher;
  }
}
