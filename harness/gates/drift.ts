import { scaleOf, valuesOf } from "./baseline.ts";
import type { Baseline } from "./history.ts";
import { mean, median, sum } from "./summary.ts";
import { centreOf, type Judged, leastChange, margin, type Trial } from "./trial.ts";

const DRIFT_RUNS = 5;
const STRETCH_RUNS = 15;
/** The chance a night that noise alone looks like a drift, for a test with one metric. */
const DRIFT_TAIL = 2e-6;
/** Looser, since it only says what kind of regression a red run is. */
const SLIDE_TAIL = 0.01;

/** The latest runs, with tonight's, against the best stretch of earlier ones. */
export function judgeDrift(trial: Trial): Judged | undefined {
  const { nights, series, sign, metrics, shortTermNoise } = trial;
  const baseline = bestStretch(trial);
  if (!baseline) return undefined;
  const value = centreOf([...valuesOf(nights.slice(1 - DRIFT_RUNS)), trial.value], baseline.spread);
  const least = leastChange(series, baseline.level);
  const allowed = Math.max(least, margin(shortTermNoise, DRIFT_TAIL / metrics, baseline, DRIFT_RUNS));
  const worse = (each: number): number => sign * (each - baseline.level);
  // Tonight must be part of it, or the run that fixes a drift would be blamed for it.
  if (worse(value) <= allowed || worse(trial.value) <= allowed / 2) return undefined;
  return {
    status: "regressed",
    kind: "drift",
    baseline,
    value,
    limit: baseline.level + sign * allowed,
    suspect: false,
  };
}

/** The earlier level, if the runs before a red `value` had already covered a good part of the way to it. */
export function levelLeftBehind(trial: Trial, value: number): Baseline | undefined {
  const { nights, series, sign, shortTermNoise } = trial;
  const baseline = bestStretch(trial);
  if (!baseline) return undefined;
  const covered = sign * (median(valuesOf(nights.slice(1 - DRIFT_RUNS))) - baseline.level);
  const least = Math.max(
    leastChange(series, baseline.level) / 2,
    margin(shortTermNoise, SLIDE_TAIL, baseline, DRIFT_RUNS - 1),
    (sign * (value - baseline.level)) / 3,
  );
  return covered > least ? baseline : undefined;
}

function bestStretch({ nights, sign, shortTermNoise, baseline }: Trial): Baseline | undefined {
  const earlier = nights.slice(0, 1 - DRIFT_RUNS);
  const values = valuesOf(earlier);
  const count = Math.min(STRETCH_RUNS, values.length);
  if (count < DRIFT_RUNS) return undefined;
  let total = sum(values.slice(0, count));
  let best = { start: 0, total };
  for (let start = 1; start + count <= values.length; start++) {
    total += (values[start + count - 1] as number) - (values[start - 1] as number);
    if (sign * total < sign * best.total) best = { start, total };
  }
  const stretch = earlier.slice(best.start, best.start + count);
  const level = mean(valuesOf(stretch));
  const runs = [...new Set(stretch.map(({ run }) => run))];
  return { ...baseline, level, spread: shortTermNoise.deviation * scaleOf(level), count, runs };
}
