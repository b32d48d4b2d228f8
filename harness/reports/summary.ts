import { figure, subject } from "../gates/figures.ts";
import { STATUSES, type Verdict } from "../model/verdict.ts";
import { plural } from "../support/plural.ts";
import { tableLines } from "../support/table.ts";
import { shown } from "./failure.ts";
import { hours } from "./format.ts";
import { baselineCell, historyLines } from "./history.ts";
import type { RunResults } from "./results.ts";
import { simulationNoticeOf, totalLines } from "./run-news.ts";
import { bestFigures, describeWaiver, firstLineOf, nameOf, runOf } from "./test-news.ts";

const LONGEST_HEADLINE = 150;

/** The closing lines of a run: worst news first. */
export function summaryOf(results: RunResults, folder: string): string {
  const { run, tests } = results;
  const byStatus = STATUSES.map((status) => tests.filter((test) => test.status === status));
  const rows = byStatus.flat().map((test) => {
    const name =
      run.parts && !run.cluster ? `${nameOf(test)} on ${runOf(test, run).cluster ?? test.run}` : nameOf(test);
    return [test.status, name, test.gpuHours > 0 ? hours(test.gpuHours) : "", baselineCell(test), headline(test)];
  });
  const misfits = tests.filter((test) => test.timeLimit).length;
  const lines = [
    ...tableLines([["Status", "Test", "GPU-h", "Baseline", ""], ...rows]),
    "",
    ...totalLines(results),
    simulationNoticeOf(results) ?? false,
    ...tests.flatMap(shownLimits),
    ...new Set(tests.flatMap((test) => test.notes).map((note) => `Note: ${note}`)),
    ...tests.flatMap(({ id, waiver }) =>
      waiver?.expired ? `The waiver of ${id} has expired: ${describeWaiver(waiver)}` : [],
    ),
    misfits > 0 && `The reports suggest a better time limit for ${plural(misfits, "test")}.`,
    ...(run.parts ?? [run]).map(
      ({ id, leftBehind }) =>
        leftBehind.length > 0 &&
        `Jobs that may still be live: ${leftBehind.map((job) => job.jobId ?? job.name).join(", ")}. ` +
          `Cancel with: npx disagg cleanup --run ${id}`,
    ),
    run.unfinished === true && "Made from the journal of a run that had not ended.",
    ...historyLines(results),
    run.upload?.url !== undefined && `Uploaded: ${run.upload.url}`,
    run.upload?.unsent !== undefined && `Warning: ${run.upload.unsent}`,
    run.unsaved ? `Error: ${run.unsaved}. Make room, then use --resume.` : `Reports: ${shown(folder)}`,
  ];
  return lines.filter((line) => line !== false).join("\n");
}

/** The terminal has no details below it, so a miss is given with its value and its limit. */
function headline(test: Verdict): string {
  const { status, waiver, cause, simulated } = test;
  if (status === "waived" && waiver) return describeWaiver(waiver);
  if (cause && status !== "rehearsed") return firstLineOf(cause, LONGEST_HEADLINE);
  return `${bestFigures(test)}${simulated ? " (simulated)" : ""}`;
}

function shownLimits({ id, checks }: Verdict): string[] {
  return checks
    .filter((check) => check.judged === false)
    .map(({ metric, at, value, limit }) => {
      const simulated = value === null ? "not measured" : `simulated ${figure(value)}`;
      return `Not judged: ${id}: ${subject(metric, at)}: limit ${limit === null ? "unknown" : figure(limit)}, ${simulated}`;
    });
}
