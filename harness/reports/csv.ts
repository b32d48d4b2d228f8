import { describePoint } from "../metrics/result.ts";
import { figureKey } from "../metrics/samples.ts";
import { metricInfo } from "../metrics/table.ts";
import type { Check, Verdict } from "../model/verdict.ts";
import { type Cell, csvOf } from "../support/csv.ts";
import type { RunResults } from "./results.ts";
import { runOf } from "./test-news.ts";

const OF_TEST = ["run", "started_at", "cluster", "test", "repeat", "status", "cause", "simulated"];
const OF_FIGURE = ["point", "concurrency", "metric", "value", "unit", "baseline", "min", "max", "ok"];

/** `results.csv`: a row for each metric at each point, and one for a test that measured nothing. */
export function* resultsCsvOf({ run, tests }: RunResults): Iterable<string> {
  yield csvOf([[...OF_TEST, ...OF_FIGURE]]);
  for (const test of tests) {
    const { id, startedAt, cluster } = runOf(test, run);
    const own = [id, startedAt, cluster, test.id, test.repeat, test.status, test.cause?.class, test.simulated];
    const figures = figureRows(test);
    yield csvOf((figures.length > 0 ? figures : [OF_FIGURE.map(() => null)]).map((figure) => [...own, ...figure]));
  }
}

function figureRows({ results, checks }: Verdict): Cell[][] {
  return results.flatMap(({ point, metrics }) =>
    Object.entries(metrics).map(([metric, value]) => {
      const own = checks.filter(
        (check) =>
          check.metric === metric &&
          check.judged !== false &&
          figureKey(check) === figureKey({ metric, at: point }) &&
          // A point that was measured twice has a row and a check for each time.
          (check.source === "history" || check.value === value),
      );
      return [
        ...[describePoint(point), point.concurrency, metric, value, metricInfo(metric)?.unit],
        own.find((check) => check.source === "history")?.reference,
        tightest(own, "min"),
        tightest(own, "max"),
        own.length > 0 ? own.every((check) => check.ok) : null,
      ];
    }),
  );
}

function tightest(checks: Check[], bound: "min" | "max"): number | null {
  const limits = checks.flatMap((check) => (check.bound === bound ? (check.limit ?? []) : []));
  return limits.length === 0 ? null : (bound === "min" ? Math.max : Math.min)(...limits);
}
