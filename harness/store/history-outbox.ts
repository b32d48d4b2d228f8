import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { codeOf } from "../support/errors.ts";
import {
  type Definition,
  digestOf,
  type HistoryRecord,
  type Roster,
  recordKey,
  serialize,
  sharedKey,
} from "./history-record.ts";
import { FolderStore, type ObjectStore } from "./object-store.ts";
import { listRuns } from "./run-folder.ts";

const FOLDER = "history";
const UNSENT = "unsent.json";

/** What a run has for the history. It is kept in the run's own folder first, so that an outage loses nothing. */
export class Outbox {
  readonly #files: FolderStore;

  constructor(runFolder: string) {
    this.#files = new FolderStore(join(runFolder, FOLDER));
  }

  /** Those of earlier runs that could not be delivered. */
  static waitingIn(reports: string): Outbox[] {
    return listRuns(reports)
      .map((run) => new Outbox(join(reports, run)))
      .filter((outbox) => outbox.isWaiting);
  }

  get isWaiting(): boolean {
    return existsSync(join(this.#files.location, UNSENT));
  }

  share(value: Definition | Roster): Promise<void> {
    return this.#files.put(sharedKey(digestOf(value)), serialize(value));
  }

  /** A record that was waiting is replaced: a resumed run's holds all that the earlier one did. */
  async add(record: HistoryRecord, track: string, store: ObjectStore): Promise<void> {
    const roster = { tests: record.tests.map(({ id, cluster, series }) => ({ id, cluster, series })) };
    const key = recordKey(track, record.run.id, roster);
    await this.share(roster);
    await this.#files.put(key, serialize(record));
    await this.#files.put(UNSENT, JSON.stringify({ format: 1, store: store.location, key }));
  }

  /** Does nothing if it is meant for another store. The record goes last, so no reader finds it without its parts. */
  async deliver(store: ObjectStore): Promise<void> {
    const marker = await this.#files.get(UNSENT).catch((error) => {
      // A run that began meanwhile has delivered it.
      if (codeOf(error) !== "ENOENT") throw error;
    });
    const unsent: { store: string; key: string } | undefined = marker ? JSON.parse(marker) : undefined;
    if (unsent?.store !== store.location) return;
    const copy = async (key: string): Promise<void> => store.put(key, await this.#files.get(key));
    await pLimit(8).map(await this.#files.list("shared/"), copy);
    await copy(unsent.key);
    await rm(join(this.#files.location, UNSENT), { force: true });
  }
}
