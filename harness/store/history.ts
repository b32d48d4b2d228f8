import { HISTORY_RUNS } from "../gates/history.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { HistoryReader } from "./history-reader.ts";
import {
  type Acceptance,
  acceptedPrefix,
  type Definition,
  digestOf,
  type HistoryRecord,
  IS_WHOLE,
  type RecordedTest,
  readRecordKey,
  runsPrefix,
  type SeriesName,
  serialize,
  sharedKey,
} from "./history-record.ts";
import type { ObjectStore } from "./object-store.ts";

/** One test in one earlier run. */
export interface PastTest extends RecordedTest {
  run: HistoryRecord["run"];
  acceptance?: Acceptance;
}

interface Series {
  name: SeriesName;
  /** Its records' keys by their runs, oldest first. */
  records: Map<string, string>;
  lastRun: string;
}

/** One track as it was when its keys were listed. Whatever cannot be read throws an InputError that names it. */
export class History {
  readonly keys: string[];
  readonly #store: ObjectStore;
  readonly #track: string;
  readonly #reader: HistoryReader;
  readonly #series = new Map<string, Series>();
  readonly #current = new Map<string, SeriesName>();
  /** Of each record that was read, its tests by their series. */
  readonly #records = new Map<string, Promise<Map<string, PastTest>>>();
  #acceptances: Acceptance[] = [];

  private constructor(store: ObjectStore, track: string, keys: string[]) {
    this.#store = store;
    this.#track = track;
    this.#reader = new HistoryReader(store);
    this.keys = keys;
  }

  /** Given the `keys` of an earlier reading, it sees just what that one saw. */
  static async open(store: ObjectStore, track: string, keys?: string[]): Promise<History> {
    const history = new History(store, track, keys ?? (await listKeys(store, track)));
    await history.#index();
    return history;
  }

  /** For each test and cluster, the series that ran last. */
  current(): SeriesName[] {
    return [...this.#current.values()];
  }

  currentOf(test: Pick<SeriesName, "id" | "cluster">): SeriesName | undefined {
    return this.#current.get(placeOf(test));
  }

  seriesIn(run: string): SeriesName[] {
    return [...this.#series.values()].flatMap(({ name, records }) => (records.has(run) ? name : []));
  }

  /** Oldest first, and no further back than it takes to have this many runs in which nothing regressed. */
  async past(series: string, goodRuns = HISTORY_RUNS): Promise<PastTest[]> {
    const unread = [...(this.#series.get(series)?.records.values() ?? [])];
    const past: PastTest[] = [];
    for (let lacking = goodRuns; lacking > 0 && unread.length > 0; ) {
      const older = await Promise.all(unread.splice(-lacking).map((key) => this.#testIn(key, series)));
      lacking -= older.filter((test) => !test.figures.some((figure) => figure.regressed)).length;
      past.unshift(...older);
    }
    return past;
  }

  async at(series: string, run?: string): Promise<PastTest | undefined> {
    const known = this.#series.get(series);
    const key = known?.records.get(run ?? known.lastRun);
    return key === undefined ? undefined : this.#testIn(key, series);
  }

  definition(digest: string): Promise<Definition> {
    return this.#reader.read(sharedKey(digest), IS_WHOLE.definition);
  }

  async accept(acceptance: Acceptance): Promise<void> {
    const time = acceptance.acceptedAt.replace(/\D/g, "");
    await this.#store.put(`${acceptedPrefix(this.#track)}${time}.${digestOf(acceptance)}.json`, serialize(acceptance));
  }

  async #index(): Promise<void> {
    const records = this.keys.flatMap((key) => {
      const parts = readRecordKey(key);
      return parts ? { key, ...parts } : [];
    });
    const rosters = await Promise.all(
      records.map(({ roster }) => this.#reader.read(sharedKey(roster), IS_WHOLE.roster)),
    );
    for (const [index, { key, run }] of records.entries()) {
      for (const name of rosters[index]?.tests ?? []) {
        const series = this.#series.get(name.series) ?? { name, records: new Map(), lastRun: run };
        series.records.set(run, key);
        series.lastRun = run;
        this.#series.set(name.series, series);
      }
    }
    const inOrder = [...this.#series.values()].sort((a, b) => a.lastRun.localeCompare(b.lastRun));
    for (const { name } of inOrder) this.#current.set(placeOf(name), name);
    const accepted = this.keys.filter((key) => key.startsWith(acceptedPrefix(this.#track)) && key.endsWith(".json"));
    this.#acceptances = await Promise.all(accepted.map((key) => this.#reader.read(key, IS_WHOLE.acceptance)));
  }

  async #testIn(key: string, series: string): Promise<PastTest> {
    const record = this.#records.get(key) ?? this.#readRecord(key);
    this.#records.set(key, record);
    const test = (await record).get(series);
    if (!test) throw this.#reader.unreadable(key, "it lacks a test that it should have: restore it, or remove it");
    return test;
  }

  async #readRecord(key: string): Promise<Map<string, PastTest>> {
    const { run, tests } = await this.#reader.read(key, IS_WHOLE.record);
    const bySeries = new Map(tests.toReversed().map((test) => [test.series, Object.assign(test, { run }) as PastTest]));
    for (const acceptance of this.#acceptances.filter((each) => each.run === run.id)) {
      for (const series of acceptance.series) Object.assign(bySeries.get(series) ?? {}, { acceptance });
    }
    return bySeries;
  }
}

function placeOf({ id, cluster }: Pick<SeriesName, "id" | "cluster">): string {
  return `${id} ${cluster}`;
}

async function listKeys(store: ObjectStore, track: string): Promise<string[]> {
  try {
    return (await Promise.all([store.list(runsPrefix(track)), store.list(acceptedPrefix(track))])).flat();
  } catch (error) {
    throw new InputError(`the history in ${store.location} cannot be read: ${messageOf(error)}`);
  }
}
