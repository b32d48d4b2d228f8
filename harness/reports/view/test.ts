import { subject } from "../../gates/figures.ts";
import { describePoint } from "../../metrics/result.ts";
import { metricInfo } from "../../metrics/table.ts";
import { type Attempt, type Check, isGreen, type Verdict } from "../../model/verdict.ts";
import { formatDuration } from "../../support/duration.ts";
import { nextCommands, shown } from "../failure.ts";
import { percentChange, rounded } from "../format.ts";
import { baselineCell } from "../history.ts";
import { webUrl } from "../markdown-text.ts";
import type { RunResults } from "../results.ts";
import { amount, fabricNoteOf, headlineOf, missedChecks, nameOf, runOf, sinceOf } from "../test-news.ts";
import { chartsOf } from "./charts.ts";
import { STAGES, spansOf } from "./timeline.ts";
import { trendsOf } from "./trends.ts";
import type { CheckView, JobView, TestView } from "./types.ts";

const USUAL_COLUMNS = [
  "output_throughput",
  "output_throughput_per_gpu",
  "tokens_per_user",
  "ttft_ms.p50",
  "ttft_ms.p99",
  "tpot_ms.p50",
  "tpot_ms.p99",
  "accuracy",
];

export function testViewOf(test: Verdict, results: RunResults): Omit<TestView, "key" | "trendRuns"> {
  const { status, cause, simulated, gpuHours, aiAnalysis, notes } = test;
  const { lastGood } = test.history ?? {};
  const isRed = !isGreen(status);
  const missed = missedChecks(test);
  // The integrity checks are many and alike: they are news only when one fails.
  const others = test.checks.filter((check) => (check.source === "integrity" ? !check.ok : check.ok));
  return {
    ...{ name: nameOf(test), status, isRed, simulated, gpuHours, aiAnalysis, notes },
    headline: headlineOf(test),
    since: sinceOf(test),
    fabricNote: fabricNoteOf(test, results),
    // A regression's cause repeats its checks, but a hand-written test has none.
    cause: isRed && (status !== "regressed" || missed.length === 0) ? cause : undefined,
    excerpt: isRed ? excerptOf(test) : undefined,
    lastGood: lastGood && { ...lastGood, logsUrl: webUrl(lastGood.logsUrl) },
    commands: status === "waived" ? [] : nextCommands(test, runOf(test, results.run)),
    baseline: baselineCell(test),
    checks: [...missed, ...others].map(checkViewOf),
    results: resultsTable(test),
    jobs: test.attempts.map(jobViewOf),
    charts: chartsOf(test),
    trends: trendsOf(test),
  };
}

function excerptOf({ cause, attempts, status }: Verdict): TestView["excerpt"] {
  const { evidence } = cause ?? {};
  const bare = evidence && { file: evidence.file, firstLine: evidence.line, lines: [evidence.text] };
  // A regression's figures come from a job that worked, whatever broke before or after it.
  const excerpt = (status === "regressed" ? undefined : attempts.at(-1)?.excerpt) ?? bare;
  const markedLine = evidence?.file === excerpt?.file ? evidence?.line : undefined;
  return excerpt && { ...excerpt, file: shown(excerpt.file), markedLine };
}

function checkViewOf(check: Check): CheckView {
  const { metric, at, value, limit, bound, reference, source } = check;
  // The distance to a limit that is met says little.
  const base = reference ?? (check.ok ? null : limit);
  const sign = bound ? { min: "≥ ", max: "≤ " }[bound] : "";
  const against = source === "history" ? "baseline" : "reference";
  return {
    state: check.judged === false ? "shown" : check.ok ? "met" : "missed",
    subject: subject(metric, at),
    value: value === null ? "not measured" : amount(value, metric),
    limit: limit === null ? "" : `${sign}${rounded(limit)}`,
    change: value === null || base === null ? "" : percentChange(value, base),
    source: reference === undefined ? source : `${against} ${rounded(reference)}`,
    ...(!check.ok && { message: check.message, remark: remarkOf(check) }),
  };
}

function remarkOf({ message, value, bound, source, location }: Check): string {
  const isPlainMiss = value !== null && bound !== undefined && source !== "integrity";
  // A miss is worded as clauses, and the first only repeats the figures.
  const clauses = isPlainMiss
    ? message.split("; ").filter((clause, index) => index > 0 && !clause.startsWith("the limit is"))
    : [message];
  const how = isPlainMiss ? message.match(/has drifted|^in a rerun/)?.[0] : undefined;
  return [how, ...clauses, location && `${shown(location.file)}:${location.line}`].filter(Boolean).join("; ");
}

function resultsTable({ results }: Verdict): TestView["results"] {
  const measured = [...new Set(results.flatMap(({ metrics }) => Object.keys(metrics)))];
  const usual = USUAL_COLUMNS.filter((name) => measured.includes(name));
  const names = usual.length > 0 ? usual : measured.slice(0, USUAL_COLUMNS.length);
  const heading = (name: string): string => (metricInfo(name)?.unit ? `${name} (${metricInfo(name)?.unit})` : name);
  return {
    columns: ["Point", ...names.map(heading)],
    rows: results.map(({ point, metrics }) => [
      describePoint(point),
      ...names.map((name) => (metrics[name] === undefined ? "" : rounded(metrics[name]))),
    ]),
  };
}

function jobViewOf(attempt: Attempt): JobView {
  const { jobId, state, cause, nodes, dir, logsUrl } = attempt;
  const spans = spansOf(attempt);
  const link = webUrl(logsUrl);
  return {
    id: jobId ?? "unknown",
    state: cause ? `${state}, ${cause.class}` : state,
    nodes: nodes.join(", "),
    times: STAGES.map((_, index) => (spans[index] ? formatDuration((spans[index].to - spans[index].from) / 1000) : "")),
    dir: link ? shown(dir) : (logsUrl ?? shown(dir)),
    link,
  };
}
