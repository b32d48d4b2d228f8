import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeFileAtomically } from "../support/atomic-file.ts";
import { codeOf, InputError, messageOf, writeFailure } from "../support/errors.ts";
import { redact } from "../support/redact.ts";
import { deserialize, HISTORY_FORMAT } from "./history-record.ts";
import { JOURNAL_NAME } from "./journal.ts";
import type { ObjectStore } from "./object-store.ts";

const CONFIGS = "configs";
const FETCHED = "fetched-from.txt";

/** What it takes to replay a run on another machine. */
interface Replay {
  /** The project's folder where it ran. */
  root: string;
  journal: string;
  configs: Record<string, string>;
}

const keyOf = (run: string): string => `replays/${run}.json`;

/** It ran elsewhere, and only what a replay needs is here. */
export function isFetched(folder: string): boolean {
  return existsSync(join(folder, FETCHED));
}

export async function putReplay(
  store: ObjectStore,
  { id, folder, root }: { id: string; folder: string; root: string },
  secrets: string[],
): Promise<void> {
  const read = async (...path: string[]): Promise<string> =>
    redact(await readFile(join(folder, ...path), "utf8"), secrets);
  const replay: Replay = { root, journal: await read(JOURNAL_NAME), configs: {} };
  for (const name of existsSync(join(folder, CONFIGS)) ? await readdir(join(folder, CONFIGS)) : []) {
    replay.configs[name] = await read(CONFIGS, name);
  }
  await store.put(keyOf(id), JSON.stringify({ format: HISTORY_FORMAT, ...replay }));
}

/** Makes `folder` that run's, as if it had run in the project at `root`. False if the store has no such run. */
export async function fetchReplay(
  store: ObjectStore,
  { id, folder, root }: { id: string; folder: string; root: string },
): Promise<boolean> {
  let replay: Replay;
  try {
    replay = deserialize(await store.get(keyOf(id)), isWhole);
  } catch (error) {
    if (codeOf(error) === "NoSuchKey" || codeOf(error) === "ENOENT") return false;
    throw new InputError(`${store.location}/${keyOf(id)} cannot be read: ${messageOf(error)}`);
  }
  const pathStart = (path: string): string => JSON.stringify(`${path}/`).slice(0, -1);
  const journal = replay.journal.replaceAll(pathStart(replay.root), () => pathStart(root));
  try {
    for (const [name, text] of Object.entries(replay.configs)) writeFileAtomically(join(folder, CONFIGS, name), text);
    writeFileAtomically(join(folder, FETCHED), `${store.location}\n`);
    // Last, because it is what makes the folder a run.
    writeFileAtomically(join(folder, JOURNAL_NAME), journal);
  } catch (error) {
    throw new InputError(writeFailure(folder, error));
  }
  return true;
}

function isWhole({ root, journal, configs }: Replay): boolean {
  const isText = [root, journal, ...Object.values(configs)].every((each) => typeof each === "string");
  return isText && Object.keys(configs).every((name) => /^[\w-][\w.-]*$/.test(name));
}
