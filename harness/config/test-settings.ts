import type { Static } from "typebox";
import { type Case, DEFAULT_RESILIENCE, type Resilience, type Waiver } from "../model/case.ts";
import { parseDuration } from "../support/duration.ts";
import type * as catalogue from "./catalogue/judgement.ts";
import { asList } from "./fields.ts";
import type { Findings } from "./findings.ts";
import { checkMetric, fractionOf } from "./thresholds.ts";

type TestSettings = Pick<Case, "maxErrorRate" | "waiver" | "requiresEnv" | "headlineMetrics" | "scheduler">;

export function readTestSettings(test: Static<typeof catalogue.test>, findings: Findings): TestSettings {
  const { max_error_rate: rate = 0, waive, scheduler } = test;
  const maxErrorRate = typeof rate === "string" ? fractionOf(rate) : rate;
  if (maxErrorRate > 1) findings.error("test.max_error_rate", "cannot be over 100%");
  if (rate === 1) findings.error("test.max_error_rate", "1 is ambiguous: write 1% or 100%");
  const headlineMetrics = asList(test.headline_metrics);
  for (const metric of headlineMetrics) checkMetric(metric, "test.headline_metrics", findings);
  if (waive) checkWaiver(waive, findings);
  return {
    maxErrorRate,
    requiresEnv: asList(test.requires_env),
    ...(waive && { waiver: waive }),
    ...(scheduler && { scheduler }),
    ...(test.headline_metrics && { headlineMetrics }),
  };
}

function checkWaiver(waiver: Waiver, findings: Findings): void {
  for (const key of ["since", "until"] as const) {
    const date = waiver[key];
    if (date && !new Date(date).toJSON()?.startsWith(date))
      findings.error(`test.waive.${key}`, `there is no day ${date}`);
  }
  if (waiver.since && waiver.until && waiver.since > waiver.until)
    findings.error("test.waive.until", "is before since");
}

export function readResilience(written: Static<typeof catalogue.resilience>): Resilience {
  const seconds = (value: string | number | undefined) => (value === undefined ? undefined : parseDuration(value));
  const faults = asList(written.retry_on ?? DEFAULT_RESILIENCE.retryOn).map((fault) =>
    fault === "evicted" ? "preempted" : fault === "OOMKilled" ? "host_oom" : fault,
  );
  const backoffInitialSeconds = seconds(written.backoff_initial) ?? DEFAULT_RESILIENCE.backoffInitialSeconds;
  const [queueTimeoutSeconds, startupTimeoutSeconds] = [written.queue_timeout, written.startup_timeout].map(seconds);
  return {
    maxRetries: written.max_retries ?? DEFAULT_RESILIENCE.maxRetries,
    retryOn: [...new Set(faults)],
    backoffInitialSeconds,
    backoffMaxSeconds:
      seconds(written.backoff_max) ?? Math.max(DEFAULT_RESILIENCE.backoffMaxSeconds, backoffInitialSeconds),
    stallTimeoutSeconds: seconds(written.stall_timeout) ?? DEFAULT_RESILIENCE.stallTimeoutSeconds,
    ...(queueTimeoutSeconds !== undefined && { queueTimeoutSeconds }),
    ...(startupTimeoutSeconds !== undefined && { startupTimeoutSeconds }),
  };
}
