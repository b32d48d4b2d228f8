import type { Static } from "typebox";
import { LOGGED, METRIC_NAMES, metricInfo } from "../metrics/table.ts";
import type { Threshold } from "../model/case.ts";
import { didYouMean } from "../support/nearest.ts";
import { HYPOTHESIS_DEFAULTS, type threshold } from "./catalogue/judgement.ts";
import type { Findings } from "./findings.ts";
import { thresholdIdentity } from "./merge.ts";
import { type Mapping, textOf, treeAt, withEntry } from "./tree.ts";
import { describeMiss, matchesName, type Variant } from "./variant.ts";

type Written = Static<typeof threshold>;

/** Checks every threshold, and gives those that apply to this variant. `allNames` are those of the file's variants. */
export function readThresholds(
  written: Written[],
  variant: Variant,
  allNames: Set<string>,
  findings: Findings,
): Threshold[] {
  const latest = new Map<string, { key: string; threshold?: Threshold }>();
  written.forEach((entry, index) => {
    const key = `thresholds[${index}]`;
    checkThreshold(entry, key, findings);
    const glob = entry.when?.variant;
    if (glob !== undefined && !matchesName(allNames, glob)) {
      findings.error(`${key}.when.variant`, describeMiss(glob, [...allNames]));
    }
    const identity = thresholdIdentity(treeAt(variant.tree, ["thresholds", index]) ?? variant.tree);
    const earlier = latest.get(identity);
    if (earlier) {
      findings.warn(
        earlier.key,
        `has no effect: ${key} has the same metric, at and when. Put both limits in one entry`,
      );
    }
    const applies = glob === undefined || matchesName(variant.names, glob);
    latest.set(identity, { key, threshold: applies ? toThreshold(entry, key, findings) : undefined });
  });
  return [...latest.values()].flatMap(({ threshold }) => threshold ?? []);
}

/** The variant's config without the thresholds that are for other variants. */
export function withOwnThresholds({ tree, names }: Variant): Mapping {
  const thresholds = tree.entries.get("thresholds");
  if (thresholds?.kind !== "list") return tree;
  const items = thresholds.items.filter((item) => {
    const glob = textOf(treeAt(item, ["when", "variant"]));
    return glob === undefined || matchesName(names, glob);
  });
  return withEntry(tree, "thresholds", { ...thresholds, items });
}

export function checkMetric(metric: string, key: string, findings: Findings): void {
  if (metricInfo(metric)) return;
  const hint = metricInfo(`${metric}.p99`)
    ? ` Name a statistic, as in ${metric}.p99.`
    : didYouMean(metric, METRIC_NAMES);
  findings.error(key, `unknown metric ${metric}.${hint || " `disagg explain metrics` lists them."}`);
}

function checkThreshold(entry: Written, key: string, findings: Findings): void {
  const { metric, reference, tolerance, hypothesis } = entry;
  const given = (name: "min" | "max" | "reference" | "tolerance" | "hypothesis") =>
    (entry[name] ?? false) !== false || findings.wasRefused(`${key}.${name}`);
  checkLimits(entry, key, findings);
  if (!given("min") && !given("max") && !given("reference")) {
    findings.error(key, "has no limit: give min, max or reference");
  }
  if ((reference !== undefined || entry.best_within) && metricInfo(metric)?.better === "neither") {
    const name = reference === undefined ? "best_within" : "reference";
    findings.error(`${key}.${name}`, `${metric} is better neither higher nor lower: use min and max alone`);
  }
  if (reference !== undefined && !given("tolerance") && !given("hypothesis")) {
    findings.error(`${key}.reference`, "needs a tolerance, such as 5%, or hypothesis: true");
  }
  for (const name of ["tolerance", "hypothesis"] as const) {
    if (given(name) && !given("reference")) findings.error(`${key}.${name}`, "needs a reference");
  }
  if (tolerance !== undefined && hypothesis)
    findings.error(`${key}.hypothesis`, "give tolerance or hypothesis, not both");
  if (letsZeroPass(entry)) {
    const advice = typeof tolerance === "number" ? `. For a percentage, write ${tolerance}%` : "";
    findings.error(`${key}.tolerance`, `is no smaller than the reference, and would let even 0 pass${advice}`);
  }
  entry.best_within?.forEach((limit, index) => {
    const at = `${key}.best_within[${index}]`;
    checkLimits(limit, at, findings);
    if (limit.min === undefined && limit.max === undefined) findings.error(at, "has no limit: give min or max");
  });
}

/** Only a logged figure, such as a reward, can be negative. */
function letsZeroPass({ metric, reference = 0, tolerance = 0 }: Written): boolean {
  if (reference <= 0 || metricInfo(metric)?.better !== "higher" || metric.startsWith(LOGGED)) return false;
  return typeof tolerance === "number" ? tolerance >= reference : fractionOf(tolerance) >= 1;
}

function checkLimits(
  { metric, min, max }: Pick<Written, "metric" | "min" | "max">,
  key: string,
  findings: Findings,
): void {
  checkMetric(metric, `${key}.metric`, findings);
  if (min !== undefined && max !== undefined && min > max) findings.error(`${key}.min`, `${min} is above max, ${max}`);
}

function toThreshold(entry: Written, key: string, findings: Findings): Threshold {
  const { tolerance, hypothesis, best_within, when, ...limits } = entry;
  const { file = "", line = 1, column = 1 } = findings.locate(key);
  return {
    ...limits,
    ...(typeof tolerance === "string" && { tolerance: { fraction: fractionOf(tolerance) } }),
    ...(typeof tolerance === "number" && { tolerance: { absolute: tolerance } }),
    ...(hypothesis && { hypothesis: { ...HYPOTHESIS_DEFAULTS, ...(hypothesis === true ? {} : hypothesis) } }),
    ...(best_within && { bestWithin: best_within }),
    ...(when?.cluster !== undefined && { cluster: when.cluster }),
    location: { file, line, column },
  };
}

export function fractionOf(percentage: string): number {
  return Number.parseFloat(percentage) / 100;
}
