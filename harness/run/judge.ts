import picomatch from "picomatch";
import { checkThreshold, sampleWarnings } from "../gates/thresholds.ts";
import type { Threshold } from "../model/case.ts";
import type { Cause, Check, Outcome, Status, Verdict } from "../model/verdict.ts";
import type { TestState } from "../store/run-state.ts";
import { outcomesOf } from "./next-step.ts";

/** The parts of a verdict that are known before any job runs. */
export type Heading = Pick<
  Verdict,
  "id" | "repeat" | "kind" | "labels" | "simulated" | "perfLabels" | "waiver" | "timeLimit" | "notes"
>;

export function thresholdsOn(cluster: string, thresholds: Threshold[]): Threshold[] {
  return thresholds.filter((each) => !each.cluster || picomatch.isMatch(cluster, each.cluster, { nocase: true }));
}

/** A verdict that rests on no limit. It shows the first measured job's results, or else the last job's. */
export function verdictOf(heading: Heading, outcomes: Outcome[], status: Status, cause?: Cause): Verdict {
  const { id, ...rest } = heading;
  const attempts = outcomes.map(({ attempt, results }) => (outcomes.length > 1 ? { ...attempt, results } : attempt));
  const shown = outcomes.find((outcome) => outcome.status === "measured") ?? outcomes.at(-1);
  return {
    id,
    status,
    ...(cause && { cause }),
    attempts,
    results: shown?.results ?? [],
    checks: shown?.checks ?? [],
    gpuHours: attempts.reduce((sum, attempt) => sum + attempt.gpuHours, 0),
    ...rest,
  };
}

/** The verdict of a test that was never made ready to run. */
export function bareVerdict(
  { id, repeat, jobs, simulated = false }: Pick<TestState, "id" | "repeat" | "jobs" | "simulated">,
  status: Status,
  cause?: Cause,
): Verdict {
  return verdictOf({ id, repeat, simulated, notes: [] }, outcomesOf(jobs), status, cause);
}

/** Holds the results of a verdict against the config's limits. */
export function withThresholds(verdict: Verdict, thresholds: Threshold[]): Verdict {
  const checks = thresholds.flatMap((threshold) => checkThreshold(threshold, verdict.results));
  if (verdict.status === "rehearsed") {
    const shown = checks.map((check): Check => ({ ...check, ok: true, judged: false }));
    return { ...verdict, checks: [...verdict.checks, ...shown] };
  }
  const notes = [...verdict.notes, ...thresholds.flatMap((threshold) => sampleWarnings(threshold, verdict.results))];
  return withStatusOfChecks({ ...verdict, notes, checks: [...verdict.checks, ...checks] });
}

export function withStatusOfChecks(verdict: Verdict): Verdict {
  const missed = verdict.checks.filter((check) => !check.ok);
  if (missed.length === 0) return verdict;
  // A limit with nothing to judge is a gap in the results, not a regression.
  const isRegression = missed.some((check) => check.value !== null);
  const source = missed.some((check) => check.source === "threshold") ? "threshold" : "history";
  const cause = {
    class: isRegression ? source : "incomplete",
    message: missed.map((check) => check.message).join("\n"),
    location: missed.find((check) => check.location)?.location,
  };
  return { ...verdict, status: isRegression ? "regressed" : "failed", cause };
}
