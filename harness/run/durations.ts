// What a test's earlier jobs say about how long its next one takes.
import { median } from "../gates/summary.ts";
import type { TimeLimitAdvice } from "../model/verdict.ts";
import type { History, PastTest } from "../store/history.ts";
import type { RecordedTest } from "../store/history-record.ts";

/** How far back each looks, in runs. */
const RUNS_FOR_EXPECTATION = 10;
const RUNS_FOR_ADVICE = 30;
const LEAST_RUNS_FOR_ADVICE = 5;
const WITHOUT_LIMIT_SECONDS = 86_400;
const STEP_SECONDS = 300;

type Past = Pick<RecordedTest, "seconds">[];

export interface Expected {
  seconds: number;
  source: "history" | "time_limit" | "none";
}

/** Of the series that the test last ran in: after an edit, that is still a better guide than its time limit. */
export async function recentRuns(history: History, id: string, cluster: string): Promise<PastTest[]> {
  const name = history.currentOf({ id, cluster });
  return name ? history.past(name.series, RUNS_FOR_EXPECTATION) : [];
}

export function expectedDuration(past: Past, timeLimitSeconds: number): Expected {
  const known = durationsOf(past).slice(-RUNS_FOR_EXPECTATION);
  if (known.length > 0) return { seconds: median(known), source: "history" };
  if (timeLimitSeconds > 0) return { seconds: timeLimitSeconds, source: "time_limit" };
  return { seconds: WITHOUT_LIMIT_SECONDS, source: "none" };
}

/** Only for a limit so loose that it keeps the job out of the cluster's gaps, or so tight that a healthy job may hit it. */
export function timeLimitAdvice(past: Past, limitSeconds: number): TimeLimitAdvice | undefined {
  const known = durationsOf(past).slice(-RUNS_FOR_ADVICE);
  if (known.length < LEAST_RUNS_FOR_ADVICE) return undefined;
  const longestSeconds = Math.max(...known);
  const padded = Math.max(1.5 * longestSeconds, longestSeconds + STEP_SECONDS);
  const suggestedSeconds = Math.ceil(padded / STEP_SECONDS) * STEP_SECONDS;
  const isLoose = limitSeconds === 0 || limitSeconds >= 2 * suggestedSeconds;
  const isTight = longestSeconds > 0.8 * limitSeconds;
  return isLoose || isTight ? { limitSeconds, suggestedSeconds, longestSeconds, runs: known.length } : undefined;
}

function durationsOf(past: Past): number[] {
  return past.flatMap(({ seconds }) => (Number.isFinite(seconds) ? (seconds as number) : []));
}
