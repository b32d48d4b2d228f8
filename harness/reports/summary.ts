import { figure, subject, withUnit } from "../gates/figures.ts";
import { STATUSES, type Verdict } from "../model/verdict.ts";
import { plural } from "../support/plural.ts";
import { tableLines } from "../support/table.ts";
import { shown } from "./failure.ts";
import { hours } from "./format.ts";
import { baselineCell, historyLines } from "./history.ts";
import type { RunResults } from "./results.ts";
import { hasNoLimit } from "./run-news.ts";
import { describeWaiver, nameOf, runOf } from "./test-news.ts";

/** The closing lines of a run: worst news first. */
export function summaryOf({ run, tests }: RunResults, folder: string): string {
  const byStatus = STATUSES.map((status) => tests.filter((test) => test.status === status));
  const rows = byStatus.flat().map((test) => {
    const name =
      run.parts && !run.cluster ? `${nameOf(test)} on ${runOf(test, run).cluster ?? test.run}` : nameOf(test);
    return [test.status, name, test.gpuHours > 0 ? hours(test.gpuHours) : "", baselineCell(test), headline(test)];
  });
  const counts = byStatus.flatMap((group) => (group[0] ? `${group.length} ${group[0].status}` : []));
  const unlimited = tests.filter(hasNoLimit);
  const misfits = tests.filter((test) => test.timeLimit).length;
  const flaky = Object.entries(run.flakyNodes).map(([node, count]) => `${node} (${count} times)`);
  const lines = [
    ...tableLines([["Status", "Test", "GPU-h", "Baseline", ""], ...rows]),
    "",
    `${plural(tests.length, "test")}: ${counts.join(", ")}. ${hours(run.gpuHours)} GPU-hours.`,
    unlimited.length > 0 && `${unlimited.length} passed with no limit to meet.`,
    run.simulated && "All figures are simulated: none was measured on a GPU.",
    ...tests.flatMap(shownLimits),
    ...new Set(tests.flatMap((test) => test.notes).map((note) => `Note: ${note}`)),
    ...tests.flatMap(({ id, waiver }) =>
      waiver?.expired ? `The waiver of ${id} has expired: ${describeWaiver(waiver)}` : [],
    ),
    misfits > 0 && `The reports suggest a better time limit for ${plural(misfits, "test")}.`,
    flaky.length > 0 && `Nodes that failed repeatedly: ${flaky.join(", ")}`,
    ...(run.parts ?? [run]).map(
      ({ id, leftBehind }) =>
        leftBehind.length > 0 &&
        `Jobs that may still be live: ${leftBehind.map((job) => job.jobId ?? job.name).join(", ")}. ` +
          `Cancel with: npx disagg cleanup --run ${id}`,
    ),
    run.unfinished === true && "Made from the journal of a run that had not ended.",
    ...historyLines({ format: 1, run, tests }),
    run.upload?.url !== undefined && `Uploaded: ${run.upload.url}`,
    run.upload?.unsent !== undefined && `Warning: ${run.upload.unsent}`,
    run.unsaved ? `Error: ${run.unsaved}. Make room, then use --resume.` : `Reports: ${shown(folder)}`,
  ];
  return lines.filter((line) => line !== false).join("\n");
}

function headline(test: Verdict): string {
  const { status, waiver, cause, results, simulated } = test;
  if (status === "waived" && waiver) return describeWaiver(waiver);
  if (cause && status !== "rehearsed") {
    const [first = "", ...more] = cause.message.split("\n");
    return `${first.length > 150 ? `${first.slice(0, 147)}...` : first}${more.length > 0 ? ` (+${more.length} more)` : ""}`;
  }
  const figures = ["output_throughput", "accuracy"].flatMap((metric) => {
    const [best] = results
      .filter((result) => metric in result.metrics)
      .sort((a, b) => (b.metrics[metric] as number) - (a.metrics[metric] as number));
    return best ? `${subject(metric, best.point)}: ${withUnit(best.metrics[metric] as number, metric)}` : [];
  });
  return `${figures.join("; ")}${simulated ? " (simulated)" : ""}`;
}

function shownLimits({ id, checks }: Verdict): string[] {
  return checks
    .filter((check) => check.judged === false)
    .map(({ metric, at, value, limit }) => {
      const simulated = value === null ? "not measured" : `simulated ${figure(value)}`;
      return `Not judged: ${id}: ${subject(metric, at)}: limit ${limit === null ? "unknown" : figure(limit)}, ${simulated}`;
    });
}
