import { distance, subject, withUnit } from "../gates/figures.ts";
import type { BaselineFacts, Difference, Verdict } from "../model/verdict.ts";
import { plural } from "../support/plural.ts";
import type { RunResults } from "./results.ts";

const MOST_DIFFERENCES = 20;

/** Its age is that of its newest run. */
export function describeBaseline({ samples, ageDays }: Pick<BaselineFacts, "samples" | "ageDays">): string {
  return `${plural(samples, "sample")}, ${plural(ageDays, "day")} old`;
}

/** For a table's cell: the thinnest and oldest of a test's baselines, or that there is none. */
export function baselineCell({ history }: Verdict): string {
  if (!history) return "";
  const baselines = history.figures.flatMap((figure) => figure.baseline ?? []);
  const [first] = history.figures;
  if (baselines.length === 0) return first ? `none (${first.earlierRuns} of ${first.neededRuns} runs)` : "none";
  const samples = Math.min(...baselines.map((each) => each.samples));
  const ageDays = Math.max(...baselines.map((each) => each.ageDays));
  const without = history.figures.length - baselines.length;
  return `${describeBaseline({ samples, ageDays })}${without > 0 ? `; none for ${plural(without, "figure")}` : ""}`;
}

/** The summary's lines on improvements, and on what was recorded. */
export function historyLines({ run, tests }: RunResults): string[] {
  const improvements = tests.flatMap(({ id, history }) =>
    (history?.figures ?? []).flatMap(({ status, metric, at, value, baseline }) =>
      status === "improved" && value !== undefined && baseline
        ? `Improved: ${id}: ${subject(metric, at)} is ${withUnit(value, metric)}, ${distance(value, baseline.level)} its baseline`
        : [],
    ),
  );
  if (!run.history) return improvements;
  const { location, recorded, unsent } = run.history;
  if (unsent) return [...improvements, `Warning: ${unsent}`];
  if (!tests.some((test) => test.history)) return improvements;
  const what = recorded > 0 ? `${plural(recorded, "test")} recorded in` : "this run is not recorded in";
  return [...improvements, `History: ${what} ${location}${run.track === "main" ? "" : `, track ${run.track}`}`];
}

/** The last good run, and what differs from it. */
export function lastGoodLines({ history }: Verdict): string[] {
  if (!history?.lastGood) return [];
  const { run, startedAt, differences, logsUrl } = history.lastGood;
  const head = `Last good run: ${run} (${startedAt.slice(0, 10)}${logsUrl ? `, logs at ${logsUrl} ` : ""}).`;
  if (differences.length === 0)
    return [`${head} Its image, versions, config and nodes were the same, as far as they are recorded.`];
  const more = differences.length - MOST_DIFFERENCES;
  return [
    `${head} What differs:`,
    ...differences.slice(0, MOST_DIFFERENCES).map((each) => `  ${describeDifference(each)}`),
    ...(more > 0 ? [`  and ${more} more, in results.json`] : []),
  ];
}

export function describeDifference({ key, before, after }: Difference): string {
  const texts = [before, after].map((value) => value?.replace(/\s+/g, " ") ?? "(none)");
  return texts.some((text) => text.length > 160) ? `${key} (edited)` : `${key}: ${texts.join(" -> ")}`;
}
