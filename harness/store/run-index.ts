import pLimit from "p-limit";
import type { Status } from "../model/verdict.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { deserialize, HISTORY_FORMAT } from "./history-record.ts";
import type { ObjectStore } from "./object-store.ts";

const READS_AT_ONCE = 16;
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
  readonly #limit = pLimit(READS_AT_ONCE);
  readonly #read = new Map<string, Promise<RunIndex>>();
  #keys: Promise<string[]> | undefined;

  constructor(store: ObjectStore, track: string) {
    this.#store = store;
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
    this.#keys ??= this.#store.list(this.#prefix).catch((error) => this.#unreadable(this.#prefix, error));
    return this.#keys;
  }

  #get(key: string): Promise<RunIndex> {
    const isWhole = ({ run, tests }: RunIndex): boolean => Boolean(run) && tests.every(({ id }) => id);
    const index =
      this.#read.get(key) ??
      this.#limit(async () => deserialize(await this.#store.get(key), isWhole)).catch((error) =>
        this.#unreadable(key, error),
      );
    this.#read.set(key, index);
    return index;
  }

  #unreadable(key: string, error: unknown): never {
    throw new InputError(`the history's ${this.#store.location}/${key} cannot be read: ${messageOf(error)}`);
  }
}
