import { subject } from "../gates/figures.ts";
import { MIN_RUNS } from "../gates/history.ts";
import type { Result } from "../metrics/result.ts";
import { figureKey, type Place, samplesOf } from "../metrics/samples.ts";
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
    .filter((figure) => headlineMetrics?.includes(figure.metric) ?? true)
    .flatMap(({ metric, at }): Check | [] => {
      const loss = lossOf({ metric, at }, results, testCase);
      if (!loss || !recent.every((test) => figureIn(test, { metric, at }))) return [];
      const remedy = `If that is meant: npx disagg baseline accept ${id} --run ${last.run.id} --reason WHY`;
      const message = `${subject(metric, at)} ${loss} of the last ${MIN_RUNS} runs. ${remedy}`;
      return { metric, at, value: null, limit: null, source: "history", ok: false, message };
    });
}

function lossOf({ metric, at }: Place, results: Result[], { job, headlineMetrics }: Case): string | undefined {
  const absent = "was not measured, as it was in each";
  const key = figureKey({ metric, at });
  const there = results.filter(({ point }) => figureKey({ metric, at: point }) === key);
  // Any other point is one that the config asks for, and may have dropped. The integrity checks hold the job to those.
  if (there.length === 0) return job.workloads.benchmark.type === "custom" && !("task" in at) ? absent : undefined;
  if (there.every(({ metrics }) => metrics[metric] === undefined)) return absent;
  // A bandwidth of 0 is no headline figure by default, so the gate would not see one fall that far.
  const isJudged = samplesOf([there], headlineMetrics).some((each) => each.metric === metric);
  return isJudged || there.some(({ metrics }) => metrics[metric]) ? undefined : "is 0, as it was in none";
}
