import { subject } from "../gates/figures.ts";
import { MIN_RUNS } from "../gates/history.ts";
import type { Result } from "../metrics/result.ts";
import { figureKey, type Place } from "../metrics/samples.ts";
import type { Case } from "../model/case.ts";
import type { Check } from "../model/verdict.ts";
import type { PastTest } from "../store/history.ts";
import { figureIn } from "../store/history-series.ts";

/** A figure that history has been judging, and that tonight's job did not give. Like a threshold's, its absence is red. */
export function lostFigures(results: Result[], testCase: Case, past: PastTest[]): Check[] {
  const recent = past.slice(-MIN_RUNS);
  const last = recent.at(-1);
  if (!last || recent.length < MIN_RUNS || last.acceptance) return [];
  const { id, headlineMetrics } = testCase;
  return last.figures
    .filter((figure) => (headlineMetrics?.includes(figure.metric) ?? true) && isLost(figure, results, testCase))
    .filter((figure) => recent.every((test) => figureIn(test, figure)))
    .map(({ metric, at }) => {
      const remedy = `If that is meant: npx disagg baseline accept ${id} --run ${last.run.id} --reason WHY`;
      const message = `${subject(metric, at)} was not measured, as it was in each of the last ${MIN_RUNS} runs. ${remedy}`;
      return { metric, at, value: null, limit: null, source: "history", ok: false, message };
    });
}

function isLost({ metric, at }: Place, results: Result[], { job }: Case): boolean {
  const key = figureKey({ metric, at });
  const there = results.filter(({ point }) => figureKey({ metric, at: point }) === key);
  if (there.length > 0) return there.every(({ metrics }) => metrics[metric] === undefined);
  // Any other point is one that the config asks for, and may have dropped. The integrity checks hold the job to those.
  return job.workloads.benchmark.type === "custom" && !("task" in at);
}
