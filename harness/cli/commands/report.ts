import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { mergeResults } from "../../reports/merge.ts";
import { isAllWell, missingShards } from "../../reports/results.ts";
import { appendStepSummary } from "../../reports/step-summary.ts";
import { summaryOf } from "../../reports/summary.ts";
import { writeReports } from "../../reports/write.ts";
import { RESULTS_NAME, readStoredResults } from "../../run/stored-results.ts";
import { JOURNAL_NAME } from "../../store/journal.ts";
import { liveOwner } from "../../store/owner.ts";
import { findRun } from "../../store/run-folder.ts";
import { codeOf, InputError, UsageError, writeFailure } from "../../support/errors.ts";
import { printJson, type Register, repeatable, warn } from "../command.ts";
import { reportsFolder } from "../stored-run.ts";

interface Options {
  run?: string[];
  out?: string;
  json?: boolean;
}

export const register: Register = (command) => {
  command
    .argument("[runs...]", "run IDs, results.json files, or folders that hold runs (default: the latest run)")
    .option("--run <run>", "the same as an argument", repeatable)
    .option("--out <folder>", "where to write (default: the run's own folder, or a new one for several runs)")
    .option("--json", "print results.json")
    .action(report);
};

function report(given: string[], options: Options): void {
  const names = [...given, ...(options.run ?? [])];
  const paths = (names.length > 0 ? names : ["latest"]).map(pathOf);
  const sources = [...new Set(paths.flatMap((path) => (isRun(path) ? path : runsUnder(path, options.out))))];
  // A folder of runs is a merge even if it holds one: the other shards may be missing.
  const only = sources.length === 1 && paths.every(isRun) ? sources[0] : undefined;
  const results = only ? readStoredResults(only) : mergeResults(sources.map(readStoredResults));
  const ownFolder = only && (statSync(only).isFile() ? dirname(only) : only);
  const folder = resolve(options.out ?? ownFolder ?? join(reportsFolder(), results.run.id));
  refuseAnotherRun(folder, results.run.id);

  for (const source of sources.filter(liveOwner)) warn(`the run in ${source} is still going: this is how it stands`);
  for (const gap of missingShards(results.run)) warn(gap);
  try {
    writeReports(folder, results);
  } catch (error) {
    throw codeOf(error) ? new InputError(writeFailure(`the reports in ${folder}`, error)) : error;
  }
  appendStepSummary(results, process.env, warn);
  if (!isAllWell(results)) process.exitCode = 1;
  if (options.json) printJson(results);
  else console.log(summaryOf(results, folder));
}

function pathOf(name: string): string {
  const path = [resolve(name), join(reportsFolder(), name)].find((each) => existsSync(each));
  return path ? realpathSync(path) : findRun(reportsFolder(), name);
}

function isRun(path: string): boolean {
  return statSync(path).isFile() || holdsRun(path);
}

/** At any depth, as a CI job's downloaded artifacts lie. */
function runsUnder(folder: string, out: string | undefined): string[] {
  const patterns = [`**/${RESULTS_NAME}`, `**/${JOURNAL_NAME}`];
  const files = globSync(patterns, { cwd: folder, absolute: true, ignore: ["**/attempt-*/**", "**/node_modules/**"] });
  const runs = files.map((file) => realpathSync(dirname(file))).filter((run) => run !== (out && resolve(out)));
  if (runs.length > 0) return runs.sort();
  throw new InputError(`${folder} holds no run: it has no ${RESULTS_NAME} or ${JOURNAL_NAME}`);
}

function holdsRun(folder: string): boolean {
  return [RESULTS_NAME, JOURNAL_NAME].some((name) => existsSync(join(folder, name)));
}

/** Only an earlier merge may be replaced by other runs' reports. */
function refuseAnotherRun(folder: string, id: string): void {
  const { run } = holdsRun(folder) ? readStoredResults(folder) : { run: undefined };
  if (run && run.id !== id && !run.parts) {
    throw new UsageError(`${folder} holds run ${run.id}, whose reports would be lost: give --out another folder`);
  }
}
