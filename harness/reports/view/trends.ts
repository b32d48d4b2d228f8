import { subject } from "../../gates/figures.ts";
import { figureKey, type Place } from "../../metrics/samples.ts";
import { metricInfo } from "../../metrics/table.ts";
import type { Check, Verdict } from "../../model/verdict.ts";
import { percentChange } from "../format.ts";
import { missedChecks } from "../test-news.ts";
import { short } from "./charts.ts";
import type { TrendChart } from "./types.ts";

/** Those of missed limits first. A first run has no trend. */
export function trendsOf(test: Verdict): TrendChart[] {
  if (!test.trend || test.trend.runs.length === 0) return [];
  const missed = missedChecks(test).map(figureKey);
  const rank = (place: Place): number => {
    const index = missed.indexOf(figureKey(place));
    return index < 0 ? missed.length : index;
  };
  const checks = new Map(
    test.checks.flatMap((check) => (check.source === "history" ? [[figureKey(check), check]] : [])),
  );
  return test.trend.figures
    .toSorted((a, b) => rank(a) - rank(b))
    .map((figure) => ({
      label: subject(figure.metric, figure.at),
      unit: metricInfo(figure.metric)?.unit ?? "",
      values: figure.values.map((value) => value && short(value)),
      regressed: figure.regressed,
      changes: figure.changes.map(({ index, before, after }) => ({ index, label: percentChange(after, before) })),
      band: bandOf(checks.get(figureKey(figure))),
    }));
}

function bandOf(check: Check | undefined): TrendChart["band"] {
  if (check?.reference === undefined || check.limit === null) return undefined;
  const [level, margin] = [check.reference, Math.abs(check.limit - check.reference)];
  return { level: short(level), low: short(Math.max(0, level - margin)), high: short(level + margin) };
}
