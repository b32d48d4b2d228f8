import { distance, figure, subject, withUnit } from "../gates/figures.ts";
import { type Judgement, MIN_RUNS } from "../gates/history.ts";
import { judgeHistory } from "../gates/history-gate.ts";
import { directionOf, figureKey, type Samples, samplesOf } from "../metrics/samples.ts";
import type { Case } from "../model/case.ts";
import type { Check, JudgedFigure, Outcome, VerdictHistory } from "../model/verdict.ts";
import { describeBaseline } from "../reports/history.ts";
import type { PastTest } from "../store/history.ts";
import { ageInDays, figureIn, runsOf } from "../store/history-series.ts";
import { plural } from "../support/plural.ts";
import type { TestHistory } from "./history.ts";
import { comparableFacts, differences } from "./history-series.ts";

export interface HistoryFindings {
  /** The gate wants another sample. */
  rerun: boolean;
  history: VerdictHistory;
  checks: Check[];
  /** The checks that another sample could turn either way. */
  suspects: Check[];
  notes: string[];
  /** The last run in which the first regressed metric was still good. */
  lastGood?: PastTest;
}

/** Holds the headline figures of a test's measured jobs against its past. */
export function checkHistory(
  measured: Outcome[],
  testCase: Case,
  known: TestHistory,
  rerunsLeft: number,
): HistoryFindings {
  const jobs = measured.map(({ results }) => results);
  const tonight = samplesOf(jobs, testCase.headlineMetrics).filter(({ metric }) => directionOf(metric));
  const counts = new Map(samplesOf(jobs, ["samples"]).map((each) => [figureKey(each), each.samples[0]]));
  const series = tonight.map(({ metric, at, samples }) => ({
    better: directionOf(metric) ?? "higher",
    history: runsOf(known.past, { metric, at }),
    samples,
    ...(metric === "accuracy" && { questions: counts.get(figureKey({ metric: "samples", at })) }),
  }));
  const { rerun, judgements } = judgeHistory(series, { rerunsLeft });

  const judged = tonight.map((each, index) => {
    const judgement = judgements[index] as Judgement;
    const shown = { ...figureOf(each, judgement, known), questions: series[index]?.questions };
    return { judgement, shown, checks: checksOf(shown, judgement) };
  });
  const { image } = testCase.job;
  const identity = known.hide({ ...(image && { "image.name": image }), ...measured[0]?.attempt.identity });
  const { cluster, series: name } = known.name;
  const figures = judged.map(({ shown }) => shown);
  const unjudged = (testCase.headlineMetrics ?? []).filter((name) => !tonight.some(({ metric }) => metric === name));
  const firstBad = judged.find(({ judgement }) => judgement.status === "regressed");
  return {
    rerun,
    history: {
      cluster,
      series: name,
      definition: known.digest(),
      identity,
      isRecorded: known.isRecorded,
      figures,
    },
    checks: judged.flatMap(({ checks }) => checks),
    suspects: judged.flatMap(({ judgement, checks }) => ("suspect" in judgement && judgement.suspect ? checks : [])),
    notes: unjudged.map(
      (metric) =>
        `${testCase.id}: the headline metric ${metric} is not judged: ` +
        (directionOf(metric) ? "no result has it" : "it is better neither higher nor lower"),
    ),
    lastGood: firstBad && lastGoodOf(firstBad.shown, firstBad.judgement, known.past),
  };
}

/** What differs between the last good run and this one. */
export async function sinceLastGood(
  good: PastTest,
  tonight: { identity: Record<string, string>; nodes: string[] },
  known: TestHistory,
): Promise<VerdictHistory["lastGood"]> {
  const now = known.definition();
  const then = good.definition === known.digest() ? now : await known.definitionAt(good);
  const before = comparableFacts({ ...good, labels: good.run.labels, config: then?.config ?? { keys: "lost" } });
  const after = comparableFacts({
    ...tonight,
    labels: known.labels,
    config: then ? now.config : { keys: "edited" },
  });
  return { run: good.run.id, startedAt: good.run.startedAt, differences: differences(before, after) };
}

function figureOf(tonight: Samples, judgement: Judgement, { past, now }: TestHistory): JudgedFigure {
  if (judgement.status === "no-baseline") {
    return { ...tonight, status: "no-baseline", earlierRuns: judgement.count, neededRuns: MIN_RUNS };
  }
  const { level, spread, count, runs, origin } = judgement.baseline;
  const baseline = { level, spread, samples: count, ageDays: ageInDays(past, runs.at(-1), now), origin };
  return { ...tonight, status: judgement.status, value: judgement.value, baseline };
}

function checksOf({ metric, at, samples, baseline }: JudgedFigure, judgement: Judgement): Check[] {
  if (judgement.status === "no-baseline" || !baseline) return [];
  const { status, value, limit, kind, since } = judgement;
  const verb = kind === "drift" ? "has drifted to" : "is";
  const facts = [
    `${subject(metric, at)} ${verb} ${withUnit(value, metric)}, ${distance(value, baseline.level)} its baseline of ` +
      `${figure(baseline.level)} (${describeBaseline(baseline)})`,
    `the limit is ${figure(limit)}`,
    samples.length > 1 && `${plural(samples.length, "job")} gave ${samples.map(figure).join(", ")}`,
    since && `red since ${since}`,
  ];
  const bound = directionOf(metric) === "lower" ? "max" : "min";
  const message = facts.filter(Boolean).join("; ");
  const ok = status !== "regressed";
  return [{ metric, at, value, limit, bound, reference: baseline.level, source: "history", ok, message }];
}

function lastGoodOf(place: Samples, judgement: Judgement, past: PastTest[]): PastTest | undefined {
  // The runs of a drift all passed on their night, so only the level that it left was good.
  const level = judgement.status === "regressed" && judgement.kind === "drift" ? judgement.baseline.runs : undefined;
  const good = runsOf(past, place).findLast(({ run, regressed, accepted }) =>
    level ? level.includes(run) : accepted || !regressed,
  );
  return past.find((test) => test.run.id === good?.run && figureIn(test, place));
}
