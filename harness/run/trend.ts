import { findShifts } from "../gates/shifts.ts";
import { median } from "../gates/summary.ts";
import { type WorkerGpus, withDerived } from "../metrics/derive.ts";
import { describePoint, type Result } from "../metrics/result.ts";
import type { FigureTrend, Trend } from "../model/trend.ts";
import type { JudgedFigure } from "../model/verdict.ts";
import type { PastTest } from "../store/history.ts";
import { figureIn } from "../store/history-series.ts";

const RUNS_KEPT = 45;

export function trendOf(figures: JudgedFigure[], past: PastTest[], gpus: WorkerGpus): Trend {
  return {
    runs: past
      .slice(-RUNS_KEPT)
      .map(({ run, identity }) => ({ id: run.id, startedAt: run.startedAt, image: identity["image.name"] })),
    figures: figures.map((figure) => figureTrend(figure, past)),
    baseline: baselineResults(figures).map((result) => withDerived(result, gpus)),
  };
}

function figureTrend({ metric, at, samples, status }: JudgedFigure, past: PastTest[]): FigureTrend {
  const nights = [
    ...past.map((test) => figureIn(test, { metric, at })),
    { samples, regressed: status === "regressed" },
  ];
  const values = nights.map((night) => night && Number(median(night.samples).toPrecision(6)));
  // Changes are sought in the whole past, so that they do not move as old runs leave the picture.
  const first = Math.max(0, past.length - RUNS_KEPT);
  return {
    metric,
    at,
    values: values.slice(first).map((value) => value ?? null),
    regressed: nights.slice(first).flatMap((night, index) => (night?.regressed ? index : [])),
    changes: findShifts(values).flatMap((shift) =>
      shift.index > first ? { ...shift, index: shift.index - first } : [],
    ),
  };
}

function baselineResults(figures: JudgedFigure[]): Result[] {
  const byPoint = new Map<string, Result>();
  for (const { metric, at, baseline } of figures) {
    if (!baseline) continue;
    const metrics = { ...byPoint.get(describePoint(at))?.metrics, [metric]: baseline.level };
    byPoint.set(describePoint(at), { point: at, metrics });
  }
  return [...byPoint.values()];
}
