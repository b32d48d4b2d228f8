import { figure, subject } from "../gates/figures.ts";
import type { Point } from "../metrics/result.ts";
import { tableLines } from "../support/table.ts";

/** What `disagg bisect --json` prints. */
export interface BisectReport {
  id: string;
  key: string;
  run: string;
  simulated: boolean;
  outcome: "found" | "range" | "no-difference" | "reversed" | "unmeasured" | "broken" | "interrupted";
  metric: string | null;
  at: Point | null;
  lastGood: string | null;
  /** Null unless it is known for certain. */
  firstBad: string | null;
  /** Every value that may be the first bad one. */
  candidates: string[];
  probes: { value: string; status: string; samples: number[]; uncertain?: true; cause?: string }[];
}

const CONCLUSIONS = {
  found: ({ key, firstBad, lastGood }: BisectReport): string =>
    `The first bad ${key} is ${firstBad}. The last good one is ${lastGood}.`,
  range: ({ key, candidates, lastGood }: BisectReport): string =>
    `The first bad ${key} is one of ${candidates.join(", ")}: all but the last of these broke. The last good one is ${lastGood}.`,
  "no-difference": (): string =>
    "The two ends differ by no more than noise. Start the list earlier, or try another --key or --metric.",
  reversed: (): string => "The end of the list is better than its start. List the values from good to bad.",
  unmeasured: (): string => "The two ends have no such figure in common. Check --metric and --at.",
  broken: (): string => "The jobs at one end of the list broke, so there is nothing to compare.",
  interrupted: (): string => "Interrupted.",
};

export function describeBisection(report: BisectReport): string {
  const { key, metric, at, probes, outcome, simulated, lastGood, candidates } = report;
  const rows = probes.map(({ value, status, samples, uncertain, cause }) => [
    value,
    `${status}${uncertain ? " (uncertain)" : ""}`,
    samples.map(figure).join(", ") || (cause ?? ""),
  ]);
  const title = `${metric ? subject(metric, at ?? {}) : ""}${simulated ? " (simulated)" : ""}`;
  const firstBad = probes.findIndex(({ status }) => status === "bad");
  const isErratic = firstBad >= 0 && probes.slice(firstBad).some(({ status }) => status === "good");
  const isGradual = probes.some(({ value, uncertain }) => uncertain && [lastGood, ...candidates].includes(value));
  return [
    ...tableLines([[key, "", title], ...rows]),
    "",
    CONCLUSIONS[outcome](report),
    ...(isErratic ? ["A later value was good again, so there is more than one change in the list."] : []),
    ...(isGradual ? ["A figure next to the change lies between the two ends: it may have come in several steps."] : []),
  ].join("\n");
}
