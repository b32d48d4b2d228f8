import pLimit from "p-limit";
import { InputError, messageOf } from "../support/errors.ts";
import { deserialize } from "./history-record.ts";
import type { ObjectStore } from "./object-store.ts";

export const READS_AT_ONCE = 16;

/** Reads each of a history's objects once, and a few at a time. */
export class HistoryReader {
  readonly #store: ObjectStore;
  readonly #limit = pLimit(READS_AT_ONCE);
  readonly #objects = new Map<string, Promise<unknown>>();

  constructor(store: ObjectStore) {
    this.#store = store;
  }

  read<T>(key: string, isWhole: (value: T) => boolean): Promise<T> {
    const object =
      this.#objects.get(key) ??
      this.#limit(async () => deserialize(await this.#store.get(key), isWhole)).catch((error) => {
        throw this.unreadable(key, messageOf(error));
      });
    this.#objects.set(key, object);
    return object as Promise<T>;
  }

  unreadable(key: string, why: string): InputError {
    return new InputError(`the history's ${this.#store.location}/${key} cannot be read: ${why}`);
  }
}
