import type { Verdict } from "../../model/verdict.ts";
import { formatDuration } from "../../support/duration.ts";
import { groupBy } from "../../support/group-by.ts";
import { hours } from "../format.ts";
import { isAllWell, type RunResults } from "../results.ts";
import { alertsOf, countsOf, factsOf, hasNoLimit, simulationNoticeOf, titleOf } from "../run-news.ts";
import { describeWaiver, nameOf, runOf, timeLimitNoteOf, worstFirst } from "../test-news.ts";
import { testViewOf } from "./test.ts";
import { spansOf, timelineOf } from "./timeline.ts";
import type { ReportView, Stage, TrendRun } from "./types.ts";

const MOST_COSTLY = 8;

export function reportViewOf(results: RunResults): ReportView {
  const { run } = results;
  const named = withKeys(worstFirst(results.tests), run);
  const trendRuns = new Map<string, { index: number; run: TrendRun }>();
  const indexOf = (each: TrendRun): number => {
    const key = `${each.id} ${each.image}`;
    const known = trendRuns.get(key) ?? { index: trendRuns.size, run: each };
    trendRuns.set(key, known);
    return known.index;
  };
  const tests = named.map(({ test, key, origin }) => ({
    key,
    origin,
    ...testViewOf(test, results),
    trendRuns: trendRunsOf(test, runOf(test, run)).map(indexOf),
  }));
  return {
    title: titleOf(results),
    isAllWell: isAllWell(results),
    facts: factsOf(results),
    simulation: simulationNoticeOf(results),
    alerts: alertsOf(results),
    counts: countsOf(results.tests),
    totals: totalsOf(results),
    tests,
    trendRuns: [...trendRuns.values()].map((each) => each.run),
    timeline: timelineOf(named, run.startedAt),
    costliest: tests
      .flatMap(({ key, gpuHours }) => (gpuHours > 0 ? { key, gpuHours } : []))
      .sort((a, b) => b.gpuHours - a.gpuHours)
      .slice(0, MOST_COSTLY),
    waivers: named.flatMap(({ key, test: { waiver } }) =>
      waiver ? { key, text: describeWaiver(waiver), expired: waiver.expired } : [],
    ),
    timeLimits: named.flatMap(({ key, test }) => {
      const text = timeLimitNoteOf(test);
      return text ? { key, text } : [];
    }),
    flakyNodes: Object.entries(run.flakyNodes),
  };
}

function withKeys(tests: Verdict[], run: RunResults["run"]): { test: Verdict; key: string; origin?: string }[] {
  const clusterOf = (test: Verdict) => (run.parts && !run.cluster ? runOf(test, run).cluster : undefined);
  const placeOf = (test: Verdict): string => `${nameOf(test)} ${clusterOf(test)}`;
  const byPlace = groupBy(tests, placeOf);
  return tests.map((test) => {
    const isTwice = byPlace.get(placeOf(test))?.length !== 1;
    const origin = [clusterOf(test), isTwice && test.run].filter(Boolean).join(" ") || undefined;
    return { test, origin, key: origin ? `${nameOf(test)} (${origin})` : nameOf(test) };
  });
}

function trendRunsOf({ trend, history }: Verdict, { id, startedAt }: RunResults["run"]): TrendRun[] {
  return trend ? [...trend.runs, { id, startedAt, image: history?.identity["image.name"] }] : [];
}

function totalsOf({ run, tests }: RunResults): ReportView["totals"] {
  const attempts = tests.flatMap((test) => test.attempts);
  const spans = attempts.flatMap(spansOf);
  const spent = (stage: Stage): string =>
    formatDuration(spans.reduce((sum, span) => sum + (span.stage === stage ? span.to - span.from : 0), 0) / 1000);
  const lost = attempts.reduce((sum, { cause, gpuHours }) => sum + (cause ? gpuHours : 0), 0);
  return [
    ["GPU-hours", hours(run.gpuHours)],
    ["Spent on broken jobs", hours(lost)],
    ["Jobs", String(attempts.length)],
    ["Queueing, in all", spent("queue")],
    ["Start-up, in all", spent("startup")],
    ["Benchmark, in all", spent("benchmark")],
    ["Passed with no limit", String(tests.filter(hasNoLimit).length)],
  ];
}
