import type { Settings } from "../config/settings.ts";
import { figure, subject } from "../gates/figures.ts";
import { MAX_RERUNS } from "../gates/history.ts";
import { checkThreshold } from "../gates/thresholds.ts";
import type { WorkerGpus } from "../metrics/derive.ts";
import { figureKey } from "../metrics/samples.ts";
import type { Case, Threshold } from "../model/case.ts";
import type { Cause, Check, Outcome, Status, Verdict } from "../model/verdict.ts";
import type { PastTest } from "../store/history.ts";
import type { JobState } from "../store/run-state.ts";
import type { TestHistory } from "./history.ts";
import { checkHistory, type HistoryFindings, sinceLastGood } from "./history-checks.ts";
import { type Heading, verdictOf, withStatusOfChecks, withThresholds } from "./judge.ts";
import { lostFigures } from "./lost-figures.ts";
import { isMeasured, type NextStep, nextStep, outcomesOf } from "./next-step.ts";
import { trendOf } from "./trend.ts";

/** How long a confirmation waits for other nodes before it takes any. */
export const OTHER_NODES_PATIENCE_SECONDS = 900;

type Submit = Extract<NextStep, { kind: "submit" }>;

export interface Judging {
  heading: Heading;
  /** The GPUs that its earlier runs used, which `--set` may have changed for this one. */
  baselineGpus: WorkerGpus;
  testCase: Case;
  thresholds: Threshold[];
  /** Absent for a test that is not judged against its past. */
  history?: TestHistory;
  /** It differs by `--set` from the config whose past that is. */
  isEdited: boolean;
  confirm: Settings["confirm"];
  hasOtherNodes: boolean;
}

/** The verdict of a test that has been measured, or the next job that it needs. It rests on its arguments alone. */
export async function decide(jobs: JobState[], judging: Judging): Promise<Verdict | Submit> {
  const doubt = doubtOf(jobs, judging);
  if (!doubt) return settle(jobs, judging, rerunsLeftOf(jobs, judging));

  const tries = jobs.slice(jobs.findLastIndex(isMeasured) + 1);
  const first = jobs.findIndex(isMeasured);
  const isCrowded = jobs.slice(first + 1).some(foundNoOtherNodes);
  const avoidNodes = judging.hasOtherNodes && !isCrowded ? (jobs[first]?.outcome?.attempt.nodes ?? []) : [];
  const step = nextStep(
    tries.filter((job) => !foundNoOtherNodes(job)),
    judging.testCase.resilience,
  );
  if (step.kind === "conclude") return unconfirmed(jobs, judging, step.status, step.cause);
  const { delaySeconds = 0, avoidNodes: faulty = [], why = `running again: ${doubt}` } = step as Partial<Submit>;
  const wasRefused = tries.slice(-1).some(foundNoOtherNodes);
  return { kind: "submit", delaySeconds, avoidNodes: wasRefused ? [] : [...new Set([...avoidNodes, ...faulty])], why };
}

/** The verdict of a test whose confirmation came to nothing. It is never green. */
export async function unconfirmed(jobs: JobState[], judging: Judging, status: Status, cause: Cause): Promise<Verdict> {
  const verdict = await settle(jobs, judging, 0);
  const note = `${verdict.id}: the confirmation gave no result (${cause.class}): ${cause.message}`;
  // One that was only cut short is left open, for a resumed run to finish.
  const isFinal = missesThreshold(jobs, judging) || (verdict.status === "regressed" && cause.class !== "interrupted");
  if (isFinal) return { ...verdict, notes: [...verdict.notes, note] };
  const suspects = findingsOf(jobs, judging, rerunsLeftOf(jobs, judging))?.suspects ?? [];
  const lines = [
    `a suspected regression was neither confirmed nor cleared: ${cause.message}`,
    ...suspects.map((check) => check.message),
  ];
  const { history: _undecided, ...rest } = verdict;
  return { ...rest, status: status === "invalid" ? "infra" : status, cause: { ...cause, message: lines.join("\n") } };
}

/** Why another job is wanted, if it is. */
function doubtOf(jobs: JobState[], judging: Judging): string | undefined {
  const findings = findingsOf(jobs, judging, rerunsLeftOf(jobs, judging));
  const names = (checks: Check[]): string => checks.map(({ metric, at }) => subject(metric, at)).join("; ");
  if (findings?.rerun) return `to confirm or clear ${names(findings.suspects.slice(0, 3)) || "a suspected regression"}`;
  const wantsLabel = judging.confirm === "all" && jobs.filter(isMeasured).length === 1;
  return wantsLabel && missesThreshold(jobs, judging) ? "to see whether a missed threshold reproduces" : undefined;
}

function rerunsLeftOf(jobs: JobState[], judging: Judging): number {
  // No GPU time is spent on a test that is red whatever a rerun shows.
  if (!judging.confirm || withFixedLimits(jobs, judging).status !== "passed") return 0;
  return Math.max(0, MAX_RERUNS - (jobs.filter(isMeasured).length - 1));
}

function missesThreshold(jobs: JobState[], judging: Judging): boolean {
  return withFixedLimits(jobs, judging).status === "regressed";
}

function foundNoOtherNodes({ avoidNodes, withdrawn, outcome }: JobState): boolean {
  const cause = withdrawn ?? outcome?.attempt.cause;
  return avoidNodes.length > 0 && (cause?.class === "submission" || cause?.class === "queue_timeout");
}

function measuredOf(jobs: JobState[]): Outcome[] {
  return outcomesOf(jobs.filter(isMeasured));
}

function findingsOf(jobs: JobState[], { history, testCase }: Judging, rerunsLeft: number): HistoryFindings | undefined {
  return history && !history.fault ? checkHistory(measuredOf(jobs), testCase, history, rerunsLeft) : undefined;
}

async function settle(jobs: JobState[], judging: Judging, rerunsLeft: number): Promise<Verdict> {
  const verdict = withFixedLimits(jobs, judging);
  const known = judging.history;
  if (known?.fault) return withoutHistory(verdict, known.fault);
  const findings = findingsOf(jobs, judging, rerunsLeft);
  if (!known || !findings || verdict.status === "failed") return verdict;

  await known.keepDefinition();
  const { history, checks, notes } = findings;
  const lastGood = findings.lastGood ?? (verdict.status === "regressed" ? known.past.findLast(wasGreen) : undefined);
  const tonight = { identity: history.identity, nodes: measuredOf(jobs)[0]?.attempt.nodes ?? [] };
  return withStatusOfChecks({
    ...verdict,
    checks: [...verdict.checks, ...checks],
    notes: [...verdict.notes, ...known.notes, ...notes],
    history: { ...history, ...(lastGood && { lastGood: await sinceLastGood(lastGood, tonight, known) }) },
    trend: trendOf(history.figures, known.past, judging.baselineGpus),
  });
}

function wasGreen({ missedThreshold, figures }: PastTest): boolean {
  return !missedThreshold && !figures.some((each) => each.regressed);
}

function withoutHistory(verdict: Verdict, fault: string): Verdict {
  const message = `not judged against its baselines: ${fault}`;
  if (verdict.status !== "passed") return { ...verdict, notes: [...verdict.notes, `${verdict.id} was ${message}`] };
  const hint = "Once it can be read, --resume judges these results without running the job again.";
  return { ...verdict, status: "infra", cause: { class: "history_unreadable", message, hint } };
}

/** Every job must meet the config's limits. A later one says whether the first one's miss reproduces. */
function withFixedLimits(jobs: JobState[], { heading, thresholds, testCase, history, isEdited }: Judging): Verdict {
  const verdict = withThresholds(verdictOf(heading, outcomesOf(jobs), "passed"), thresholds);
  const lost = history && !isEdited ? lostFigures(verdict.results, testCase, history.past) : [];
  const later = measuredOf(jobs)
    .slice(1)
    .flatMap(({ results }) => thresholds.flatMap((threshold) => checkThreshold(threshold, results)));
  const isSame = (a: Check, b: Check): boolean =>
    a.location === b.location && a.bound === b.bound && figureKey(a) === figureKey(b);

  const labelled = verdict.checks.map((check) => {
    const again = check.ok ? [] : later.filter((each) => isSame(each, check));
    if (again.length === 0) return check;
    const reproduced = again.some((each) => !each.ok);
    const values = again.map(({ value }) => (value === null ? "nothing" : figure(value))).join(", ");
    const message = `${check.message}; ${reproduced ? "reproduced" : "not reproduced"} by a rerun, which gave ${values}`;
    return { ...check, reproduced, message };
  });
  const further = later
    .filter((check) => !check.ok && !labelled.some((each) => !each.ok && isSame(each, check)))
    .map((check) => ({ ...check, message: `in a rerun, ${check.message}` }));
  return withStatusOfChecks({ ...verdict, checks: [...labelled, ...further, ...lost] });
}
