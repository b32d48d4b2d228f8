import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import type { SchedulerName } from "../model/case.ts";
import type { Verdict } from "../model/verdict.ts";
import { type RunResults, resultsOf } from "../reports/results.ts";
import { writeReports } from "../reports/write.ts";
import { createSchedulers } from "../schedulers/index.ts";
import type { Cluster } from "../schedulers/scheduler.ts";
import { FileJournal } from "../store/journal.ts";
import { type Ownership, takeOwnership } from "../store/owner.ts";
import { createRunFolder, markLatest } from "../store/run-folder.ts";
import type { JobState, RunHeader, TestState } from "../store/run-state.ts";
import { historyStoreOf } from "../suite/history-store.ts";
import { schedulerOf } from "../suite/planned.ts";
import type { Project } from "../suite/project.ts";
import { realClock } from "../support/clock.ts";
import { InputError, writeFailure } from "../support/errors.ts";
import { hideSecretPairs, hideSecretValues, secretValues } from "../support/redact.ts";
import { loadRules } from "../triage/index.ts";
import { type Admission, admit, type RunTest } from "./admit.ts";
import { bySchedulers, cancelJobs, type Schedulers, warnOfAbandonedJobs } from "./cleanup.ts";
import { Coordinator, type RunnableTest } from "./coordinator.ts";
import { leadersOf } from "./head-start.ts";
import { RunHistory } from "./history.ts";
import { bareVerdict } from "./judge.ts";
import { harnessFault, keptVerdict } from "./next-step.ts";
import { Progress } from "./progress.ts";
import { Audience } from "./publish/audience.ts";
import { Publisher, type RunObserver } from "./publish/publisher.ts";
import { aliasesOf, keyOf, outlineOf, storeTest } from "./stored-tests.ts";
import { INTERRUPTED, unwritable } from "./submitter.ts";
import { withUnedited } from "./unedited.ts";

export interface RunOptions {
  /** The folder of the run to continue. */
  resume?: string;
  replayOf?: string;
  /** Leave `latest` and the history alone. */
  isAside?: boolean;
  bail?: number;
  shard?: RunHeader["shard"];
}

/** Each write waits for the disk. */
const CONFIGS_STORED_AT_ONCE = 32;

/** One run, from its folder to its reports. It needs no Vitest. */
export class Run {
  readonly id: string;
  readonly folder: string;
  readonly #project: Project;
  readonly #progress = new Progress();
  readonly #journal: FileJournal;
  readonly #ownership: Ownership;
  readonly #schedulers: Schedulers;
  readonly #coordinator: Coordinator;
  readonly #admission: Admission;
  readonly #observer: RunObserver;
  readonly #verdicts = new Map<string, Promise<Verdict>>();
  /** Tests that this harness could not take up. Their jobs from before are left for one that can. */
  readonly #unfollowed = new Set<string>();
  readonly #clusters = new Map<SchedulerName, Promise<Cluster>>();
  readonly #inTurn = pLimit(1);
  readonly #warn = (message: string): void => this.#progress.once(`warning: ${message}`);
  /** Not if resumed jobs must take their places first, or if a red verdict would stop the run. */
  readonly #mayStartEarly: boolean;
  #closing: Promise<RunResults> | undefined;

  constructor(project: Project, options: RunOptions) {
    const { settings, site, env } = project;
    const rules = loadRules(settings.triage_rules);
    const store = historyStoreOf(project, this.#warn);
    this.#project = project;
    this.#mayStartEarly = !options.resume && !options.bail;
    this.#schedulers = createSchedulers(env, site.cluster);
    ({
      folder: this.folder,
      journal: this.#journal,
      ownership: this.#ownership,
    } = openFolder(project, options, this.#warn));
    this.id = this.#journal.state.header.id;
    this.#progress.line(`${options.resume ? "resuming run" : "run"} ${this.id}, in ${this.folder}`);

    this.#coordinator = new Coordinator({
      schedulers: this.#schedulers,
      journal: this.#journal,
      clock: realClock,
      window: settings,
      pollSeconds: settings.poll_interval,
      bail: options.bail ?? 0,
      say: (key, message) => this.#progress.event(this.#journal.state, key, message),
      warn: this.#warn,
    });
    const audience = new Audience(project);
    this.#observer = new Publisher({
      ...{ project, store, audience, state: this.state, folder: this.folder, warn: this.#warn },
      clusterOf: async (name) => (await this.#clusterOf(name)).name,
    });
    this.#journal.listener = (entry) => this.#observer.noted(entry);
    this.#admission = {
      project,
      audience,
      rules,
      runId: this.id,
      history: new RunHistory(project, store, this.state.header, this.folder, this.#warn),
      jobsFolder: site.output_dir ? join(site.output_dir, this.id) : join(this.folder, "jobs"),
      note: (message) => this.#progress.once(`note: ${message}`),
      clusterOf: (name) => this.#clusterOf(name),
      keysOf: (ids) => ids.flatMap((id) => this.state.keysOf(id)),
      warn: this.#warn,
    };
    void this.#inTurn(() => warnOfAbandonedJobs(settings.reports, this.#schedulers, this.#warn));
    process.on("exit", this.#cancelOnExit);
  }

  get state(): FileJournal["state"] {
    return this.#journal.state;
  }

  /** A test that was started before is not started again. */
  start(tests: RunTest[]): Promise<Verdict>[] {
    const fresh = tests.filter((test) => !this.#verdicts.has(keyOf(test)));
    let started: Promise<Promise<Verdict>[]> | undefined;
    for (const [index, test] of fresh.entries()) {
      started ??= this.#inTurn(() => this.#launch(withUnedited(fresh, this.#project)));
      const verdict = started.then((verdicts) => verdicts[index] as Promise<Verdict>);
      // Whoever awaits the test hears of a failure; nobody else need.
      verdict.catch(() => {});
      this.#verdicts.set(keyOf(test), verdict);
    }
    return tests.map((test) => this.#verdicts.get(keyOf(test)) as Promise<Verdict>);
  }

  /** Enters a test that has no job of its own. It counts as cancelled until it is given to `settle`. */
  enter(id: string, file: string): void {
    this.#journal.note({ type: "test", test: { key: id, id, file, files: [], env: {} } });
  }

  settle({ id, status, cause, simulated }: Pick<Verdict, "id" | "status" | "cause" | "simulated">): void {
    this.#coordinator.settle(id, { ...bareVerdict({ id, jobs: [] }, status, cause), simulated });
  }

  stop(): void {
    this.#coordinator.stop();
    this.#admission.history.interrupted();
    this.#observer.interrupted();
  }

  /** Cancels whatever is still in flight, and writes the reports. */
  close(): Promise<RunResults> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #launch(tests: RunTest[]): Promise<Promise<Verdict>[]> {
    this.#admission.audience.add(tests);
    const faults = await this.#enter(tests);
    const leaders = this.#mayStartEarly ? await leadersOf(tests, this.#admission) : new Set();
    const verdicts = new Map<RunTest, Promise<Verdict>>();
    for (const group of [tests.filter((test) => leaders.has(test)), tests.filter((test) => !leaders.has(test))]) {
      const runnable = new Map<RunTest, RunnableTest>();
      const decided = new Map<RunTest, Verdict>();
      for (const test of group) {
        const admitted = await this.#admit(test, faults.get(test));
        if ("status" in admitted) decided.set(test, admitted);
        else runnable.set(test, admitted);
        // Lets the leaders' submissions go on.
        if (leaders.size > 0) await setImmediate();
      }
      for (const [test, verdict] of decided) {
        this.#unfollowed.add(keyOf(test));
        this.#coordinator.settle(keyOf(test), verdict);
        verdicts.set(test, Promise.resolve(verdict));
      }
      const running = this.#coordinator.start([...runnable.values()]);
      for (const [index, test] of [...runnable.keys()].entries())
        verdicts.set(test, running[index] as Promise<Verdict>);
    }
    return tests.map((test) => verdicts.get(test) as Promise<Verdict>);
  }

  async #admit(test: RunTest, fault: Verdict | undefined): Promise<Verdict | RunnableTest> {
    const state = this.state.tests.get(keyOf(test)) as TestState;
    const failAlone = (error: unknown): Verdict => bareVerdict(state, "infra", harnessFault(error));
    return keptVerdict(state) ?? fault ?? (await admit(test, state, this.#admission).catch(failAlone));
  }

  /** Puts the tests in the journal, unless they are there. Gives a verdict only to one whose config cannot be stored. */
  async #enter(tests: RunTest[]): Promise<Map<RunTest, Verdict | undefined>> {
    const entries = await pLimit(CONFIGS_STORED_AT_ONCE).map(tests, async (test) => {
      if (this.state.tests.has(keyOf(test))) return {};
      try {
        return { stored: await storeTest(test, this.folder, this.#project) };
      } catch (error) {
        const cause = unwritable("the test's config, so it was not submitted", error);
        return { stored: outlineOf(test), fault: bareVerdict({ ...test, jobs: [] }, "infra", cause) };
      }
    });
    for (const { stored } of entries) if (stored) this.#journal.note({ type: "test", test: stored });
    return new Map(tests.map((test, index) => [test, entries[index]?.fault]));
  }

  #clusterOf(name: SchedulerName): Promise<Cluster> {
    const cluster = this.#clusters.get(name) ?? this.#schedulers[name].describe();
    this.#clusters.set(name, cluster);
    return cluster;
  }

  async #close(): Promise<RunResults> {
    this.#coordinator.stop();
    await Promise.allSettled(this.#verdicts.values());
    const unattended = this.#followedJobs().filter((job) => !job.cancel);
    await cancelJobs(unattended, this.#journal, this.#schedulers, this.#warn);
    process.off("exit", this.#cancelOnExit);

    const verdicts = [...this.state.tests.values()].map(
      (test) => test.verdict ?? bareVerdict(test, "cancelled", INTERRUPTED),
    );
    const cluster = await this.#clusters.get(this.state.header.scheduler)?.catch(() => undefined);
    const results = resultsOf(this.state, verdicts, cluster?.name, new Date());
    results.run.history = await this.#admission.history.record(verdicts);
    this.#save(results);
    await this.#observer.close(results, () => this.#save(results));
    this.#ownership.release(this.state.openJobs().length === 0);
    return results;
  }

  #save(results: RunResults): void {
    try {
      this.#journal.flush();
      writeReports(this.folder, results);
    } catch (error) {
      results.run.unsaved = writeFailure(`the journal and reports in ${this.folder}`, error);
    }
  }

  #followedJobs(): JobState[] {
    return this.state.openJobs().filter(({ key }) => this.#verdicts.has(key) && !this.#unfollowed.has(key));
  }

  /** The backstop for an exit that skips `close`, such as an uncaught error. */
  readonly #cancelOnExit = (): void => {
    const jobs = this.#followedJobs();
    for (const { name } of jobs) this.#journal.note({ type: "cancel", name, reason: "interrupted" });
    for (const [scheduler, own] of bySchedulers(jobs, this.#schedulers)) scheduler.cancelSync(own);
  };
}

function openFolder(
  project: Project,
  { resume, replayOf, isAside, shard }: RunOptions,
  warn: (message: string) => void,
): { folder: string; journal: FileJournal; ownership: Ownership } {
  const { settings } = project;
  try {
    if (resume) return { folder: resume, ownership: takeOwnership(resume), journal: FileJournal.reopen(resume, warn) };
    const now = new Date();
    const { id, folder } = createRunFolder(settings.reports, now);
    const edits = [...hideSecretPairs(settings.set), ...settings.unset.map((key) => `--unset ${key}`)];
    const header: RunHeader = {
      id,
      startedAt: now.toISOString(),
      scheduler: schedulerOf(undefined, settings),
      simulate: settings.simulate,
      images: settings.image,
      edits,
      labels: hideSecretValues(settings.label, secretValues(project.env)),
      gpuType: settings.gpu_type,
      track: settings.track,
      record: !(settings.no_record || settings.simulate || isAside || edits.length > 0),
      replayOf,
      shard,
      aliases: aliasesOf(project),
    };
    const opened = { folder, ownership: takeOwnership(folder), journal: FileJournal.create(folder, header, warn) };
    if (!isAside) markLatest(settings.reports, id);
    return opened;
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${writeFailure(`a run's folder in ${settings.reports}`, error)}. Nothing was submitted.`);
  }
}
