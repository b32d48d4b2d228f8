import { existsSync } from "node:fs";
import { join } from "node:path";
import { JOURNAL_NAME } from "../store/journal.ts";
import { fetchReplay } from "../store/replays.ts";
import { findRun, isRunId } from "../store/run-folder.ts";
import { RunIndexes } from "../store/run-index.ts";
import { historyStoreOf } from "../suite/history-store.ts";
import { testsCalled } from "../suite/needs.ts";
import type { Project } from "../suite/project.ts";
import { InputError } from "../support/errors.ts";
import { warn } from "./command.ts";

/** A run's folder. One that is not on this disk is fetched from the history; there, the latest is the last with these tests. */
export async function obtainRun(project: Project, run = "latest", ids: string[] = []): Promise<string> {
  const { reports, root, track, gpu_type: gpuType } = project.settings;
  const isHere = (name: string): boolean => existsSync(join(reports, name, JOURNAL_NAME));
  if (isHere(run) || !(run === "latest" || isRunId(run))) return findRun(reports, run);
  const store = historyStoreOf(project, warn);
  const id = run === "latest" ? await latestWith(new RunIndexes(store, track), ids, gpuType) : run;
  if (id && (isHere(id) || (await fetchReplay(store, { id, folder: join(reports, id), root })))) {
    console.error(`Run ${id} is taken from ${store.location}`);
    return findRun(reports, id);
  }
  if (store.location.startsWith(reports)) return findRun(reports, run);
  const wanted = run === "latest" ? `run${ids.length > 0 ? ` with ${ids.join(" and ")}` : " yet"}` : `run ${run}`;
  throw new InputError(`there is no ${wanted} in ${reports} or in ${store.location}`);
}

async function latestWith(indexes: RunIndexes, ids: string[], gpuType?: string): Promise<string | undefined> {
  for await (const index of indexes.newestFirst()) {
    const has = (id: string): boolean => testsCalled(id, index.tests).length > 0;
    const isOtherType = gpuType && index.gpuType && index.gpuType !== gpuType;
    if (!isOtherType && ids.every(has) && isRunId(index.run)) return index.run;
  }
  return undefined;
}
