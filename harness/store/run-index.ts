import type { Status } from "../model/verdict.ts";
import { messageOf } from "../support/errors.ts";
import { HistoryReader, READS_AT_ONCE } from "./history-reader.ts";
import { HISTORY_FORMAT } from "./history-record.ts";
import type { ObjectStore } from "./object-store.ts";

/** How far back a search goes. */
const MOST_RUNS = 400;

/** How a recorded run ended. Unlike its record, it also has the tests that measured nothing. */
export interface RunIndex {
  run: string;
  cluster?: string;
  /** The `gpu_type` setting, which tells apart the runs of one night. */
  gpuType?: string;
  tests: { id: string; status: Status; logsUrl?: string }[];
}

/** A track's indexes. Whatever cannot be read throws an InputError that names it. */
export class RunIndexes {
  readonly #store: ObjectStore;
  readonly #prefix: string;
  readonly #reader: HistoryReader;
  #keys: Promise<string[]> | undefined;

  constructor(store: ObjectStore, track: string) {
    this.#store = store;
    this.#reader = new HistoryReader(store);
    this.#prefix = `tracks/${track}/verdicts/`;
  }

  /** Only its own run writes an index, again if it is resumed. */
  put(index: RunIndex): Promise<void> {
    return this.#store.put(this.#keyOf(index.run), JSON.stringify({ format: HISTORY_FORMAT, ...index }));
  }

  async of(run: string): Promise<RunIndex | undefined> {
    return (await this.#list()).includes(this.#keyOf(run)) ? this.#get(this.#keyOf(run)) : undefined;
  }

  async *newestFirst(): AsyncGenerator<RunIndex> {
    const unread = (await this.#list()).slice(-MOST_RUNS).reverse();
    for (let count = 1; unread.length > 0; count = READS_AT_ONCE) {
      yield* await Promise.all(unread.splice(0, count).map((key) => this.#get(key)));
    }
  }

  #keyOf(run: string): string {
    return `${this.#prefix}${run}.json`;
  }

  #list(): Promise<string[]> {
    this.#keys ??= this.#store.list(this.#prefix).catch((error) => {
      throw this.#reader.unreadable(this.#prefix, messageOf(error));
    });
    return this.#keys;
  }

  #get(key: string): Promise<RunIndex> {
    return this.#reader.read(key, ({ run, tests }: RunIndex) => Boolean(run) && tests.every(({ id }) => id));
  }
}
