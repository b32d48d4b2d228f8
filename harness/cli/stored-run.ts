import { loadSettings } from "../config/settings.ts";
import { readJournal } from "../store/journal.ts";
import { findRun } from "../store/run-folder.ts";
import type { RunState, TestState } from "../store/run-state.ts";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { warn } from "./command.ts";

/** For commands that only look at runs, and so need no config and no site file. */
export function reportsFolder(): string {
  return loadSettings(process.cwd(), process.env, {}, warn).reports;
}

export function openRun(run: string | undefined): { folder: string; state: RunState } {
  const folder = findRun(reportsFolder(), run);
  return { folder, state: readJournal(folder) };
}

/** The test with this ID, or all the variants of the file with it. */
export function testsNamed(state: RunState, id: string): TestState[] {
  const all = [...state.tests.values()];
  const named = all.filter((test) => test.key === id || test.id === id || test.id.startsWith(`${id}:`));
  if (named.length > 0) return named;
  const ids = all.map((test) => test.id);
  throw new InputError(`run ${state.header.id} has no test ${id}.${didYouMean(id, ids)}`);
}
