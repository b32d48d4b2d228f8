import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Attempt, type Cause, STATUSES, type Verdict } from "../model/verdict.ts";
import { type RunResults, resultsOf } from "../reports/results.ts";
import { JOURNAL_NAME, lastProgressAt, readJournal } from "../store/journal.ts";
import type { JobState, TestState } from "../store/run-state.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { bareVerdict } from "./judge.ts";

export const RESULTS_NAME = "results.json";

const UNFINISHED: Cause = { class: "interrupted", message: "the run's journal ends before this test's verdict" };

/** The results in a run's folder, or in a results.json. A run that did not end is read from its journal. */
export function readStoredResults(path: string): RunResults {
  if (statSync(path).isFile()) return readResultsFile(path);
  const file = join(path, RESULTS_NAME);
  if (!existsSync(join(path, JOURNAL_NAME))) return readResultsFile(file);

  const state = readJournal(path);
  const endedAt = lastProgressAt(path) ?? state.header.startedAt;
  const stored = existsSync(file) ? readResultsFile(file) : undefined;
  const tests = [...state.tests.values()];
  const verdicts = tests.map((test) => test.verdict ?? unfinishedVerdict(test));
  const cluster = stored?.run.cluster ?? verdicts.find((verdict) => verdict.history)?.history?.cluster;
  const journalled = resultsOf(state, verdicts, cluster, new Date(endedAt));
  // A resumed run that was killed leaves the results of its first ending.
  if (stored && !stored.run.unfinished && stored.run.endedAt >= endedAt) {
    return { ...stored, run: { ...stored.run, leftBehind: journalled.run.leftBehind } };
  }
  return { ...journalled, run: { ...journalled.run, unfinished: true } };
}

function unfinishedVerdict(test: TestState): Verdict {
  const verdict = bareVerdict(test, "cancelled", UNFINISHED);
  const unread = test.jobs.filter((job) => !job.outcome && !job.withdrawn);
  return { ...verdict, attempts: [...verdict.attempts, ...unread.map(unreadAttempt)] };
}

function unreadAttempt({ jobId, dir, since, started, ended }: JobState): Attempt {
  const iso = (time: number | undefined) => (time === undefined ? undefined : new Date(time).toISOString());
  const report = ended ?? started;
  return {
    jobId: jobId ?? null,
    state: report?.state ?? "SUBMITTED",
    dir,
    nodes: report?.nodes ?? [],
    submittedAt: new Date(since).toISOString(),
    startedAt: iso(report?.startedAt),
    endedAt: iso(ended?.endedAt),
    gpuHours: 0,
  };
}

function readResultsFile(file: string): RunResults {
  let results: RunResults;
  try {
    results = JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    const remedy = "If the run's journal is beside it, remove it to have it made again";
    throw new InputError(`${file} cannot be read: ${messageOf(error)}. ${remedy}.`);
  }
  if (results?.format > 1) {
    throw new InputError(
      `${file} has format ${results.format}, from a later release: upgrade disagg-harness to read it`,
    );
  }
  if (!isWhole(results)) throw new InputError(`${file} does not hold the results of a run`);
  return results;
}

function isWhole(results: RunResults): boolean {
  const isMap = (value: unknown): boolean => typeof value === "object" && value !== null;
  const isRun = (run: RunResults["run"]): boolean =>
    [run.id, run.startedAt, run.endedAt].every((text) => typeof text === "string") &&
    [run.images, run.edits, run.leftBehind].every(Array.isArray) &&
    [run.labels, run.flakyNodes].every(isMap) &&
    Number.isFinite(run.gpuHours) &&
    (run.parts ?? []).every(isRun);
  const isVerdict = ({ id, status, gpuHours, attempts, results, checks, notes }: Verdict): boolean =>
    typeof id === "string" &&
    STATUSES.includes(status) &&
    Number.isFinite(gpuHours) &&
    Array.isArray(notes) &&
    attempts.every(({ nodes, dir }) => Array.isArray(nodes) && typeof dir === "string") &&
    results.every(({ point, metrics }) => isMap(point) && Object.values(metrics).every(Number.isFinite)) &&
    checks.every(({ at, message }) => isMap(at) && typeof message === "string");
  try {
    return results.format === 1 && isRun(results.run) && results.tests.every(isVerdict);
  } catch {
    // A part is missing.
    return false;
  }
}
