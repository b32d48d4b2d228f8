import { existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import type { Case } from "../model/case.ts";
import type { Verdict } from "../model/verdict.ts";
import { describeDifference } from "../reports/history.ts";
import type { RunResults } from "../reports/results.ts";
import { History, type PastTest } from "../store/history.ts";
import { Outbox } from "../store/history-outbox.ts";
import { type Definition, digestOf, type RecordedTest, type SeriesName } from "../store/history-record.ts";
import type { ObjectStore } from "../store/object-store.ts";
import type { RunHeader } from "../store/run-state.ts";
import type { Project } from "../suite/project.ts";
import { writeFileAtomically } from "../support/atomic-file.ts";
import { InputError, messageOf, writeFailure } from "../support/errors.ts";
import { secretValues } from "../support/redact.ts";
import { recentRuns } from "./durations.ts";
import { definitionOf, differences, seriesNameOf, withoutSecrets } from "./history-series.ts";

/** What the run saw when it first read the history. A resumed run reads the same, and so decides the same. */
const READING = join("history", "read.json");
const READ_GRACE_MS = 1000;
const RECORD_GRACE_MS = 10_000;
const MOST_KEYS_NAMED = 8;

interface Reading {
  keys: string[];
  confirm: Settings["confirm"];
}

/** All that one test is judged against. */
export interface TestHistory {
  name: SeriesName;
  /** Made when it is asked for: that takes as long as planning the job. */
  definition(): Definition;
  /** The same, as a record names it. */
  digest(): string;
  /** To be awaited before a verdict names that digest. */
  keepDefinition(): Promise<void>;
  past: PastTest[];
  /** Why `past` is not known. */
  fault?: string;
  notes: string[];
  isRecorded: boolean;
  labels: Record<string, string>;
  /** When the run began, in epoch milliseconds. */
  now: number;
  hide(values: Record<string, string>): Record<string, string>;
  definitionAt(test: PastTest): Promise<Definition | undefined>;
}

/** One run's dealings with the history: a reading at its start, and a record at its end. */
export class RunHistory {
  readonly #project: Project;
  readonly #header: RunHeader;
  readonly #folder: string;
  readonly #warn: (message: string) => void;
  readonly #store: ObjectStore;
  readonly #outbox: Outbox;
  readonly #earlier: Reading | undefined;
  #history: Promise<History> | undefined;
  #isReading = false;

  constructor(
    project: Project,
    store: ObjectStore,
    header: RunHeader,
    folder: string,
    warn: (message: string) => void,
  ) {
    this.#project = project;
    this.#header = header;
    this.#folder = folder;
    this.#warn = warn;
    this.#store = store;
    this.#outbox = new Outbox(folder);
    this.#earlier = existsSync(join(folder, READING))
      ? JSON.parse(readFileSync(join(folder, READING), "utf8"))
      : undefined;
  }

  get confirm(): Settings["confirm"] {
    return this.#earlier?.confirm ?? this.#project.settings.confirm;
  }

  get #records(): boolean {
    return this.#header.record && !this.#project.settings.no_record;
  }

  /** `seriesKey` is that of the config without any `--set`. */
  async of(testCase: Case, seriesKey: Record<string, string>, secrets: string[]): Promise<TestHistory> {
    const name = seriesNameOf(testCase.id, seriesKey);
    // As text it takes a third of the memory.
    const keyText = JSON.stringify(seriesKey);
    const definition = (): Definition => definitionOf(testCase, JSON.parse(keyText), secrets);
    let digest: string | undefined;
    const known: TestHistory = {
      name,
      past: [],
      notes: [],
      definition,
      digest: () => (digest ??= digestOf(definition())),
      keepDefinition: async () => {
        if (!this.#records || known.past.at(-1)?.definition === known.digest()) return;
        await this.#outbox.share(definition()).catch((error) => this.#warn(writeFailure(this.#folder, error)));
      },
      isRecorded: this.#records,
      labels: withoutSecrets(this.#header.labels, secrets),
      now: Date.parse(this.#header.startedAt),
      hide: (values) => withoutSecrets(values, secrets),
      // It only explains a verdict, so one that is lost changes none.
      definitionAt: async (test) => (await this.#read()).definition(test.definition).catch(() => undefined),
    };
    try {
      this.#isReading = true;
      const history = await this.#read();
      known.past = (await history.past(name.series)).filter(({ run }) => run.id !== this.#header.id);
      if (known.past.length === 0) known.notes = await newSeriesNotes(history, name, definition);
      return known;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // Mending it may change its keys, so a resumed run lists them again.
      await rm(join(this.#folder, READING), { force: true }).catch(() => {});
      this.#warn(`${error.message}. Jobs still run, but a test that needs it cannot pass.`);
      return { ...known, fault: error.message };
    } finally {
      this.#isReading = false;
    }
  }

  /** For durations. A fault is left for `of` to report. */
  async recent(id: string, cluster: string): Promise<PastTest[]> {
    this.#isReading = true;
    try {
      return await recentRuns(await this.#read(), id, cluster);
    } catch {
      return [];
    } finally {
      this.#isReading = false;
    }
  }

  /** A resumed run's jobs cannot be cancelled while their tests wait for a store that does not answer. */
  interrupted(): void {
    setTimeout(() => this.#store.close?.(), this.#isReading ? READ_GRACE_MS : RECORD_GRACE_MS).unref();
  }

  /** Adds the tests that were measured and judged, and are not there from before a `--resume`. Never throws. */
  async record(verdicts: Verdict[]): Promise<RunResults["run"]["history"]> {
    const { id, startedAt, labels, track } = this.#header;
    const { location } = this.#store;
    const all = this.#records ? verdicts.flatMap(recordedTestOf) : [];
    if (all.length === 0) return { location, recorded: 0 };
    // A test that is in two records of one run counts once, so not knowing does no harm.
    const before = this.#earlier && (await History.open(this.#store, track).catch(() => undefined));
    const present = new Set(before?.seriesIn(id).map(({ series }) => series));
    const tests = all.filter(({ series }) => !present.has(series)).sort((a, b) => (a.id < b.id ? -1 : 1));
    if (tests.length === 0) return { location, recorded: all.length };

    let remedy = `Make room, then add it with: DISAGG_RESUME=${id}`;
    try {
      const run = { id, startedAt, labels: withoutSecrets(labels, secretValues(this.#project.env)) };
      await this.#outbox.add({ run, tests }, track, this.#store);
      remedy = "It is kept in the run's folder, and the next run adds it, as does: npx disagg upload";
      await this.#outbox.deliver(this.#store);
      return { location, recorded: all.length };
    } catch (error) {
      const unsent = `${writeFailure(`this run's record to the history in ${location}`, error)}. ${remedy}`;
      return { location, recorded: present.size, unsent };
    }
  }

  #read(): Promise<History> {
    this.#history ??= this.#open();
    return this.#history;
  }

  async #open(): Promise<History> {
    for (const outbox of this.#records ? Outbox.waitingIn(this.#project.settings.reports) : []) {
      await outbox
        .deliver(this.#store)
        .catch((error) => this.#warn(`an earlier run's record is still not in the history: ${messageOf(error)}`));
    }
    const history = await History.open(this.#store, this.#header.track, this.#earlier?.keys);
    try {
      const reading: Reading = { keys: history.keys, confirm: this.confirm };
      writeFileAtomically(join(this.#folder, READING), JSON.stringify({ format: 1, ...reading }));
    } catch (error) {
      this.#warn(writeFailure(join(this.#folder, READING), error));
    }
    return history;
  }
}

async function newSeriesNotes(history: History, name: SeriesName, definition: () => Definition): Promise<string[]> {
  const former = history.currentOf(name);
  if (!former || former.series === name.series) return [];
  const last = await history.at(former.series).catch(() => undefined);
  const before = last && (await history.definition(last.definition).catch(() => undefined));
  const changed = before ? differences(before.series, definition().series).map(describeDifference) : [];
  const more = changed.length > MOST_KEYS_NAMED ? ` and ${changed.length - MOST_KEYS_NAMED} more` : "";
  const keys = changed.slice(0, MOST_KEYS_NAMED).join("; ") || "what defines its measurement";
  return [
    `${name.id} starts a new series, with no baseline. Changed since ${last?.run.id ?? "it last ran"}: ${keys}${more}`,
  ];
}

export function recordedTestOf({ id, status, simulated, attempts, checks, history }: Verdict): RecordedTest[] {
  const first = attempts.find((attempt) => !attempt.cause);
  if (!history || !first || history.figures.length === 0 || (status !== "passed" && status !== "regressed")) return [];
  const { cluster, series, definition, identity } = history;
  const figures = history.figures.map(({ metric, at, samples, questions, status }) => ({
    ...{ metric, at, samples, questions },
    ...(status === "regressed" && { regressed: true as const }),
  }));
  const missedThreshold = checks.some(({ source, ok }) => source === "threshold" && !ok) || undefined;
  const { nodes, startedAt, endedAt } = first;
  const seconds = startedAt && endedAt ? Math.round((Date.parse(endedAt) - Date.parse(startedAt)) / 1000) : undefined;
  return [{ id, cluster, series, definition, simulated, missedThreshold, nodes, seconds, identity, figures }];
}
