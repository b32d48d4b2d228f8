import { pairedDifference, welchDifference } from "../gates/difference.ts";
import { figure, subject } from "../gates/figures.ts";
import type { Result } from "../metrics/result.ts";
import { directionOf, figureKey, type Place, samplesOf } from "../metrics/samples.ts";
import { plural } from "../support/plural.ts";
import { tableLines } from "../support/table.ts";

export interface Side {
  id: string;
  run: string;
  edits: string[];
  simulated: boolean;
  jobs: Result[][];
}

export interface Comparison {
  a: Omit<Side, "jobs"> & { jobs: number };
  b: Comparison["a"];
  figures: ComparedFigure[];
}

interface ComparedFigure extends Place {
  /** The means. */
  a: number;
  b: number;
  samples: { a: number[]; b: number[] };
  /** `b` minus `a`, and its 95% interval, which takes two samples of each. */
  difference: number;
  interval: [number, number] | null;
  /** Of `b`. */
  finding: "better" | "worse" | "different" | "within noise" | "unknown";
}

/** `isPaired`: the nth jobs of the two sides ran next to each other. */
export function compareJobs(a: Side, b: Side, options: { metrics?: string[]; isPaired?: boolean }): Comparison {
  const others = new Map(samplesOf(b.jobs, options.metrics).map((each) => [figureKey(each), each.samples]));
  const figures = samplesOf(a.jobs, options.metrics).flatMap(({ metric, at, samples }): ComparedFigure[] => {
    const other = others.get(figureKey({ metric, at }));
    if (!other) return [];
    const isPaired = options.isPaired && samples.length === other.length;
    const { significant, interval = null, ...means } = (isPaired ? pairedDifference : welchDifference)(samples, other);
    const unproven = interval ? "within noise" : "unknown";
    const finding = significant ? findingOf(metric, means.difference) : unproven;
    return [{ metric, at, ...means, interval, finding, samples: { a: samples, b: other } }];
  });
  return { a: { ...a, jobs: a.jobs.length }, b: { ...b, jobs: b.jobs.length }, figures };
}

export function describeComparison({ a, b, figures }: Comparison): string {
  const rows = figures.map((each) => {
    const change = (amount: number): string =>
      `${amount > 0 ? "+" : ""}${each.a === 0 ? figure(amount) : `${((amount / Math.abs(each.a)) * 100).toFixed(1)}%`}`;
    const interval = each.interval?.map(change).join(" to ") ?? "";
    const finding = each.interval ? each.finding : "";
    return [subject(each.metric, each.at), figure(each.a), figure(each.b), change(each.difference), interval, finding];
  });
  return [
    `A: ${describeSide(a)}`,
    `B: ${describeSide(b)}`,
    ...tableLines([["Metric", "A", "B", "B - A", "95% interval", ""], ...rows]).map((line) => `  ${line}`),
    ...(figures.some(({ interval }) => !interval) ? ["  An interval takes two jobs on each side: see --repeat."] : []),
  ].join("\n");
}

function findingOf(metric: string, difference: number): ComparedFigure["finding"] {
  const direction = directionOf(metric);
  if (!direction) return "different";
  return difference > 0 === (direction === "higher") ? "better" : "worse";
}

function describeSide({ id, run, edits, simulated, jobs }: Comparison["a"]): string {
  const changed = edits.length > 0 ? ` with ${edits.join(", ")}` : "";
  return `${id}${changed}: ${plural(jobs, "job")} of run ${run}${simulated ? " (simulated)" : ""}`;
}
