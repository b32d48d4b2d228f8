import { upsertThresholds, type WrittenThreshold } from "../../config/write-thresholds.ts";
import { checkThreshold } from "../../gates/thresholds.ts";
import { isAt, type Result } from "../../metrics/result.ts";
import { directionOf, meanOf, samplesOf } from "../../metrics/samples.ts";
import type { Case, Threshold } from "../../model/case.ts";
import { thresholdsOn } from "../../run/judge.ts";
import { editTextFile } from "../../support/edit-file.ts";
import { InputError, messageOf } from "../../support/errors.ts";

const MARGIN = 0.05;

/** Puts measured limits into `file`, which `load` reads. The file is left as it was unless it still loads afterwards. */
export function writeThresholds(
  file: string,
  load: () => Case,
  cluster: string,
  jobs: Result[][],
): { file: string; thresholds: WrittenThreshold[] } {
  const testCase = load();
  const present = thresholdsOn(cluster, testCase.thresholds);
  const unlimited = samplesOf(jobs, testCase.headlineMetrics).filter(
    ({ metric, at }) =>
      directionOf(metric) && !present.some((each) => each.metric === metric && isAt(at, each.at ?? {})),
  );
  const thresholds = [
    ...present.flatMap((threshold) => remeasured(threshold, jobs)),
    ...unlimited.map(({ metric, at, samples }): WrittenThreshold => {
      const point = Object.entries(at).filter(([, value]) => value !== null);
      const where = point.length > 0 && { at: Object.fromEntries(point) };
      return { metric, ...where, reference: rounded(meanOf(samples)), tolerance: `${MARGIN * 100}%` };
    }),
  ];

  const undo = editTextFile(file, (text) => upsertThresholds(text, thresholds, testCase.id.match(/:(.*)$/s)?.[1]));
  try {
    load();
  } catch (error) {
    undo();
    throw new InputError(`${file} would no longer load, so it is unchanged: ${messageOf(error)}`);
  }
  return { file, thresholds };
}

/** A reference moves to what was measured. A `min` or `max` is somebody's decision, and moves only if it is missed. */
function remeasured(threshold: Threshold, jobs: Result[][]): WrittenThreshold[] {
  const { metric, at, min, max, reference, tolerance, hypothesis, bestWithin, cluster } = threshold;
  const measured = jobs.map((results) =>
    checkThreshold(threshold, results).flatMap(({ at: point, value, bound }) =>
      value === null || !bound ? [] : { point, metrics: { [metric]: value } },
    ),
  );
  // One limit may stand for several points, and the worst of them must meet it.
  const levels = samplesOf(measured, [metric]).map(({ samples }) => meanOf(samples));
  if (levels.length === 0) return [];
  const values = measured.flat().map(({ metrics }) => metrics[metric] as number);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const moved = {
    ...(min !== undefined && least < min && { min: rounded(least - Math.abs(least) * MARGIN) }),
    ...(max !== undefined && most > max && { max: rounded(most + Math.abs(most) * MARGIN) }),
    ...(reference !== undefined && {
      reference: rounded(directionOf(metric) === "lower" ? Math.max(...levels) : Math.min(...levels)),
    }),
  };
  if (Object.keys(moved).length === 0) return [];
  const allowed = tolerance && ("fraction" in tolerance ? `${rounded(tolerance.fraction * 100)}%` : tolerance.absolute);
  const when = cluster === undefined ? undefined : { cluster };
  const kept = { metric, at, min, max, reference, tolerance: allowed, hypothesis, best_within: bestWithin, when };
  return [{ ...kept, ...moved }];
}

function rounded(value: number): number {
  return Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(4));
}
