// What the reports say of one test.
import { distance, subject } from "../gates/figures.ts";
import { metricInfo } from "../metrics/table.ts";
import { type Cause, type Check, STATUSES, type Verdict } from "../model/verdict.ts";
import { clockTime, formatDuration } from "../support/duration.ts";
import { plural } from "../support/plural.ts";
import { rounded, utcTime } from "./format.ts";
import type { RunResults } from "./results.ts";

const LONGEST_HEADLINE = 200;
const MOST_FABRIC_TESTS = 3;
/** Sought once for a run, since on a bad night every test asks. */
const regressedFabric = new WeakMap<Verdict[], Verdict[]>();

/** By status, then by the size of the miss. */
export function worstFirst(tests: Verdict[]): Verdict[] {
  const ranked = tests.map((test) => ({ test, miss: Math.max(0, ...missedChecks(test).map(sizeOfMiss)) }));
  const rank = ({ status }: Verdict): number => STATUSES.indexOf(status);
  return ranked
    .sort((a, b) => rank(a.test) - rank(b.test) || b.miss - a.miss || a.test.id.localeCompare(b.test.id, "en"))
    .map(({ test }) => test);
}

export function nameOf({ id, repeat }: Verdict): string {
  return repeat === undefined ? id : `${id} #${repeat}`;
}

/** The run that a test is from, also in merged results. */
export function runOf(test: Verdict, run: RunResults["run"]): RunResults["run"] {
  return run.parts?.find((part) => part.id === test.run) ?? run;
}

/** The limits that it missed, the widest miss first. */
export function missedChecks({ checks }: Verdict): Check[] {
  const missed = checks.filter((check) => !check.ok && check.source !== "integrity");
  return missed.sort((a, b) => sizeOfMiss(b) - sizeOfMiss(a));
}

function sizeOfMiss({ value, reference, limit }: Check): number {
  const base = reference ?? limit;
  return value === null || !base ? 0 : Math.abs(value / base - 1);
}

/** One line: what is wrong, or else its best figures. */
export function headlineOf(test: Verdict): string {
  const { status, cause, waiver } = test;
  const [worst, ...others] = missedChecks(test);
  if (status === "waived" && waiver) return describeWaiver(waiver);
  if (status === "regressed" && worst) return andMore(describeMiss(worst), others.length);
  if (!cause || status === "rehearsed") return bestFigures(test);
  return firstLineOf(cause, LONGEST_HEADLINE);
}

export function firstLineOf({ message }: Cause, most: number): string {
  const [first = "", ...more] = message.split("\n");
  return andMore(shortened(first, most), more.length);
}

function describeMiss({ metric, at, value, limit, reference, source, message }: Check): string {
  const base = reference ?? limit;
  if (!value || !base) return shortened(message, LONGEST_HEADLINE);
  const against = source === "history" ? "baseline" : reference === undefined ? "limit" : "reference";
  return `${subject(metric, at)} is ${distance(value, base)} its ${against}`;
}

export function bestFigures({ results }: Verdict): string {
  const names = new Set(results.flatMap(({ metrics }) => Object.keys(metrics)));
  const telling = [...names].filter((name) => name === "output_throughput" || name === "accuracy" || isBandwidth(name));
  const figures = telling.slice(0, 3).map((metric) => {
    const values = results.map(({ metrics }) => metrics[metric] ?? Number.NEGATIVE_INFINITY);
    const best = Math.max(...values);
    return `${subject(metric, results[values.indexOf(best)]?.point ?? {})}: ${amount(best, metric)}`;
  });
  return figures.join("; ");
}

export function amount(value: number, metric: string): string {
  return `${rounded(value)} ${metricInfo(metric)?.unit ?? ""}`.trimEnd();
}

function andMore(text: string, more: number): string {
  return more > 0 ? `${text} (+${more} more)` : text;
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

export function describeWaiver({ reason, ageDays, until }: NonNullable<Verdict["waiver"]>): string {
  const facts = [ageDays !== undefined && `${plural(ageDays, "day")} old`, until ? `until ${until}` : "no end date"];
  return `${reason} (${facts.filter(Boolean).join(", ")})`;
}

/** Undefined if its time limit suits it. */
export function timeLimitNoteOf({ timeLimit }: Verdict): string | undefined {
  if (!timeLimit) return undefined;
  const { limitSeconds, suggestedSeconds, longestSeconds, runs } = timeLimit;
  const present = limitSeconds > 0 ? formatDuration(limitSeconds) : "no limit";
  const reason = `the longest of its last ${runs} jobs took ${formatDuration(longestSeconds)}`;
  return `${clockTime(suggestedSeconds)} in place of ${present}: ${reason}`;
}

/** How long it has been worse than its baseline. */
export function sinceOf({ trend }: Verdict): string | undefined {
  if (!trend) return undefined;
  const red = new Set(trend.figures.flatMap((figure) => figure.regressed));
  let first = trend.runs.length;
  if (!red.has(first)) return undefined;
  while (red.has(first - 1)) first--;
  const start = trend.runs[first];
  if (!start) return "New in this run";
  const count = `${trend.runs.length - first + 1}${first === 0 ? " or more" : ""}`;
  return `Regressed in ${count} runs in a row, since ${utcTime(start.startedAt)}`;
}

/** For a serving test that regressed: the fabric tests that did too, on the same cluster. */
export function fabricNoteOf(test: Verdict, { run, tests }: RunResults): string | undefined {
  if (test.status !== "regressed" || test.kind !== "serving" || isFabric(test)) return undefined;
  const { cluster } = runOf(test, run);
  const regressed =
    regressedFabric.get(tests) ?? worstFirst(tests.filter((each) => each.status === "regressed" && isFabric(each)));
  regressedFabric.set(tests, regressed);
  const fabric = regressed.filter(
    (other) => other.simulated === test.simulated && runOf(other, run).cluster === cluster,
  );
  if (fabric.length === 0) return undefined;
  const named = fabric.slice(0, MOST_FABRIC_TESTS).map((other) => `${nameOf(other)}: ${headlineOf(other)}`);
  const more = fabric.length - named.length;
  return `The fabric regressed in this run too. ${named.join("; ")}${more > 0 ? `; and ${more} more` : ""}.`;
}

function isFabric({ results }: Verdict): boolean {
  return results.some(({ metrics }) => Object.keys(metrics).some(isFabricMetric));
}

export function isFabricMetric(name: string): boolean {
  return name.includes("latency_us") || isBandwidth(name);
}

function isBandwidth(name: string): boolean {
  return name.includes("bandwidth") || Boolean(metricInfo(name)?.unit.endsWith("B/s"));
}
