import type { Resilience } from "../model/case.ts";
import type { LaunchPlan } from "../model/plan.ts";
import type { JobState } from "../store/run-state.ts";
import { outcomesOf } from "./next-step.ts";

/** As Kubernetes spells them. */
const REASONS: Record<string, string> = { EVICTED: "Evicted", PREEMPTED: "Preempted", OUT_OF_MEMORY: "OOMKilled" };

/** The plan for a test's next job, which is told if it follows a broken one. */
export function withRetryEnv(plan: LaunchPlan, jobs: JobState[], { retryOn, maxRetries }: Resilience): LaunchPlan {
  const attempts = outcomesOf(jobs).map(({ attempt }) => attempt);
  const broken = attempts.filter(({ cause }) => retryOn.some((name) => name === cause?.class));
  const last = broken.at(-1);
  // A job that confirms a measurement starts afresh.
  if (!plan.retryEnv || !last || attempts.some(({ cause }) => !cause)) return plan;
  const values: Record<string, unknown> = {
    attempt: broken.length,
    max: maxRetries,
    reason: REASONS[last.state] ?? last.cause?.class,
  };
  const filled = Object.entries(plan.retryEnv).map(([name, value]) => [
    name,
    value.replace(/\{(attempt|max|reason)\}/g, (_, key) => String(values[key])),
  ]);
  return { ...plan, env: { ...plan.env, ...Object.fromEntries(filled) } };
}
