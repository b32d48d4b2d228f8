import { asList } from "../../config/fields.ts";
import { LAST_STEP, LOGGED } from "../../metrics/table.ts";
import { parseDuration } from "../../support/duration.ts";
import type { Translation } from "../dialect.ts";
import type { Reading } from "./reading.ts";

const WALL_TIME = "duration_s";

/** The keys that every config has, with tau's defaults, and with metrics under the names that rows give them. */
export function readOwnKeys({ config, findings }: Reading): Translation["own"] {
  const { test = {}, resilience = {} } = config;
  if (test.scheduler && test.scheduler !== "kubernetes") {
    findings.error("test.scheduler", "a tau config always runs on Kubernetes");
  }
  for (const key of ["startup_timeout", "stall_timeout"] as const) {
    if (resilience[key] !== undefined) findings.warn(`resilience.${key}`, "has no effect on a tau run: set time_limit");
  }
  const logged = (metric: string, key: string): string => {
    if (metric === WALL_TIME) return metric;
    if (!config.metrics?.history?.length) {
      findings.error(key, `${metric} needs metrics.history: without it, a run has only ${WALL_TIME}`);
    }
    return metric.startsWith(LOGGED) ? metric : LOGGED + metric;
  };
  const thresholds = config.thresholds?.map((entry, index) => {
    const key = `thresholds[${index}]`;
    const metric = logged(entry.metric, `${key}.metric`);
    const { step = LAST_STEP, ...others } = entry.at ?? {};
    if (Object.keys(others).length > 0 || !/^(last|\d+)$/.test(String(step)) || (metric === WALL_TIME && entry.at)) {
      findings.error(`${key}.at`, "a logged metric is at {step: NUMBER} or {step: last}, and nothing else has a point");
    }
    if (entry.best_within) findings.error(`${key}.best_within`, "is not for a tau run: limit one step, or the last");
    return metric === WALL_TIME ? entry : { ...entry, metric, at: { step } };
  });
  const headlines = asList(test.headline_metrics).map((metric) => logged(metric, "test.headline_metrics"));
  const unlessZero = (wait?: string | number) => (wait !== undefined && parseDuration(wait) ? wait : undefined);
  const faults = asList(resilience.retry_on);
  // tau calls every disruption of a Pod a preemption, a node's loss included.
  const retryOn = faults.length > 0 ? faults : (["preempted"] as const);
  return {
    thresholds,
    kubernetes: config.kubernetes,
    test: { ...test, scheduler: "kubernetes", ...(test.headline_metrics && { headline_metrics: headlines }) },
    resilience: {
      ...resilience,
      max_retries: resilience.max_retries ?? 0,
      retry_on: retryOn.includes("preempted") ? [...retryOn, "node_failure"] : [...retryOn],
      backoff_initial: unlessZero(resilience.backoff_initial),
      backoff_max: unlessZero(resilience.backoff_max),
    },
  };
}
