import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Case, SchedulerName } from "../model/case.ts";
import { type LaunchPlan, nodeCount, stepsOf } from "../model/plan.ts";
import { describeProblem, type Problem } from "../model/problem.ts";
import type { Cause, Verdict } from "../model/verdict.ts";
import { isProfiled, isSimulated } from "../plan/index.ts";
import type { Cluster } from "../schedulers/scheduler.ts";
import { slugOf } from "../store/run-folder.ts";
import type { TestState } from "../store/run-state.ts";
import { jobRequest } from "../suite/job-request.ts";
import { planTest, schedulerOf } from "../suite/planned.ts";
import type { Project } from "../suite/project.ts";
import type { SelectedTest } from "../suite/select.ts";
import { realClock } from "../support/clock.ts";
import { InputError } from "../support/errors.ts";
import type { Rules } from "../triage/index.ts";
import { decide, type Judging, OTHER_NODES_PATIENCE_SECONDS, unconfirmed } from "./confirm.ts";
import type { RunnableTest } from "./coordinator.ts";
import { expectedDuration, timeLimitAdvice } from "./durations.ts";
import type { RunHistory, TestHistory } from "./history.ts";
import { seriesKeyOf } from "./history-series.ts";
import { inspect } from "./inspect.ts";
import { type Heading, thresholdsOn, verdictOf, withThresholds } from "./judge.ts";
import { isMeasured, outcomesOf } from "./next-step.ts";
import { imageIdentity, preflight } from "./preflight.ts";
import type { Audience } from "./publish/audience.ts";
import { STORED_CONFIG } from "./read-job.ts";
import { withRetryEnv } from "./retry-env.ts";
import { withStoredEnv } from "./stored-tests.ts";
import { hasEdits } from "./unedited.ts";
import { waiverOf } from "./waiver.ts";

export interface RunTest extends SelectedTest {
  repeat?: number;
  /** Variables as they were when it first ran. */
  storedEnv?: Record<string, string>;
  /** For a stored config: the secrets that its file holds today. */
  writtenSecrets?: Record<string, string>;
  /** It is run again to be looked at, so a waiver does not hold it back. */
  ignoresWaiver?: boolean;
  /** Under `--set`: its config without the edits. */
  unedited?: Case;
  /** Only its figures are wanted: it has no limit to meet. */
  isProbe?: boolean;
  /** Changes the job, for a run that is not a test. */
  replan?: (plan: LaunchPlan) => LaunchPlan;
}

export interface Admission {
  project: Project;
  runId: string;
  /** Where its jobs' folders go. */
  jobsFolder: string;
  rules: Rules;
  history: RunHistory;
  audience: Audience;
  clusterOf(scheduler: SchedulerName): Promise<Cluster>;
  /** The keys under which this run has these tests. */
  keysOf(ids: string[]): string[];
  warn(message: string): void;
  note(message: string): void;
}

/** Gives a test its verdict at once if it needs no job, and otherwise makes it ready for the coordinator. */
export async function admit(test: RunTest, state: TestState, admission: Admission): Promise<Verdict | RunnableTest> {
  const { settings } = admission.project;
  const project = withStoredEnv(admission.project, test);
  const waiver = test.ignoresWaiver ? undefined : await waiverOf(test, new Date());
  const simulated = settings.simulate || (test.case !== undefined && isSimulated(test.case));
  const heading: Heading = {
    id: test.id,
    repeat: test.repeat,
    kind: test.case?.job.kind,
    ...(test.case?.labels && { labels: test.case.labels }),
    simulated,
    ...(test.case?.perfLabels && { perfLabels: { ...test.case.perfLabels, name: test.listing?.alias } }),
    waiver,
    notes: [],
  };
  const invalid = (cause: Cause): Verdict => verdictOf(heading, outcomesOf(state.jobs), "invalid", cause);

  if (waiver && !waiver.expired && state.jobs.length === 0) {
    return verdictOf(heading, [], "waived", { class: "waived", message: waiver.reason });
  }
  if (!test.case) return invalid(configCause(test.errors, test.file));

  let cluster: Cluster;
  try {
    cluster = await admission.clusterOf(schedulerOf(test.case, settings));
  } catch (error) {
    if (error instanceof InputError) return invalid({ class: "scheduler", message: error.message });
    throw error;
  }
  const { plan, errors, warnings } = planTest(test, settings, cluster.supportsSegment);
  for (const warning of warnings) admission.warn(describeProblem(warning));
  if (!plan) return invalid(configCause(errors, test.file));
  if (plan.expects.length === 0 && !test.replan) {
    const message = "it measures nothing, so it cannot be a test: name a benchmark, or start it with disagg serve";
    return invalid(configCause([{ ...test.case.locate("benchmark.type"), message }], test.file));
  }
  // A job that is in flight must be followed, whatever has changed since.
  const missing = state.jobs.length === 0 ? preflight(test.case, plan, cluster, project) : [];
  if (missing.length > 0) return invalid(configCause(missing, test.file));

  heading.notes.push(...plan.notes);
  if (!cluster.startsContainers && stepsOf(plan).some((step) => step.container)) {
    heading.notes.push("The local scheduler starts no container: this machine's own programs run instead.");
  }
  for (const note of heading.notes) admission.note(note);
  const job = { testCase: test.case, plan: test.replan?.(plan) ?? plan, cluster, heading };
  const history = await historyOf(test, job, { ...admission, project });
  heading.timeLimit = cluster.remote ? timeLimitAdvice(history?.past ?? [], plan.timeLimitSeconds) : undefined;
  const judging: Judging = {
    heading,
    testCase: test.case,
    thresholds: test.isProbe ? [] : thresholdsOn(cluster.name, test.case.thresholds),
    history,
    isEdited: test.unedited !== undefined,
    baselineGpus: (uneditedPlan(test, cluster, project) ?? plan).workerGpus,
    // Whoever asks for a number of repetitions gets that many jobs.
    confirm: test.repeat === undefined && admission.history.confirm,
    hasOtherNodes: cluster.remote,
  };
  const recent = history ? await admission.history.recent(test.id, cluster.name) : [];
  const expectedSeconds = expectedDuration(recent, job.plan.timeLimitSeconds).seconds;
  return runnable(test, state, { judging, expectedSeconds, ...job }, { ...admission, project });
}

async function historyOf(test: RunTest, job: AdmittedJob, admission: Admission): Promise<TestHistory | undefined> {
  const { testCase, cluster, heading } = job;
  const { project } = admission;
  const exempt = (why: string): undefined =>
    void heading.notes.push(`${test.id} is not judged against history: ${why}.`);
  if (project.settings.simulate || test.isProbe || test.replan) return undefined;
  if (isProfiled(testCase)) return exempt("it is profiled");

  const { unedited } = test;
  const original = uneditedPlan(test, cluster, project);
  if (!original && (unedited || hasEdits(project))) return exempt("without --set there is no such test");
  const key = seriesKeyOf(unedited ?? testCase, original ?? job.plan, cluster.name);
  const history = await admission.history.of(testCase, key, admission.audience.secrets);
  for (const note of history.notes) admission.note(note);
  return history;
}

function uneditedPlan(test: RunTest, cluster: Cluster, { settings }: Project): LaunchPlan | undefined {
  return test.unedited && planTest({ ...test, case: test.unedited }, settings, cluster.supportsSegment).plan;
}

interface AdmittedJob {
  testCase: Case;
  plan: LaunchPlan;
  cluster: Cluster;
  heading: Heading;
}

function runnable(
  test: RunTest,
  { key, jobs }: TestState,
  admitted: AdmittedJob & { judging: Judging; expectedSeconds: number },
  admission: Admission,
): RunnableTest {
  const { testCase, cluster, heading, judging, expectedSeconds } = admitted;
  const { timeLimitSeconds } = admitted.plan;
  const { project, rules } = admission;
  const { settings } = project;
  const { resilience, requiresEnv } = testCase;
  const { secrets } = admission.audience;
  const requiredEnv = Object.entries((cluster.isolated ? project.env : test.storedEnv) ?? {}).flatMap(
    ([name, value = ""]) => (requiresEnv.includes(name) ? [[name, value]] : []),
  );
  // Plans are large, and the same each time. So a test holds one only while it has a job.
  let held: LaunchPlan | undefined;
  const planOfJob = (): LaunchPlan => {
    const plan = planTest(test, settings, cluster.supportsSegment).plan as LaunchPlan;
    return test.replan?.(plan) ?? plan;
  };
  return {
    key,
    needs: admission.keysOf(test.needs ?? []),
    scheduler: schedulerOf(testCase, settings),
    nodes: cluster.remote ? nodeCount(admitted.plan) : 0,
    expectedSeconds,
    resilience,
    get limits() {
      const usual = resilience.queueTimeoutSeconds ?? settings.queue_timeout;
      const wantsOtherNodes = jobs.some(isMeasured) && Boolean(jobs.at(-1)?.avoidNodes.length);
      const queueTimeout = wantsOtherNodes ? Math.min(usual || Infinity, OTHER_NODES_PATIENCE_SECONDS) : usual;
      return { queueTimeout, timeLimit: timeLimitSeconds };
    },

    async job(number, since) {
      const plan = planOfJob();
      held = plan;
      const [missing] = preflight(testCase, plan, cluster, project);
      if (missing) throw new InputError(describeProblem(missing));
      const dir = join(admission.jobsFolder, slugOf(key), `attempt-${number}`);
      await mkdir(dir, { recursive: true });
      await writeFile(join(dir, STORED_CONFIG), testCase.source.resolved);
      const identity = cluster.startsContainers && !settings.simulate ? imageIdentity(testCase) : {};
      const handle = { name: `${slugOf(key)}.${admission.runId}.${number}`, dir, since, identity };
      const request = jobRequest(testCase, withRetryEnv(plan, jobs, resilience), handle, { settings, rules });
      const env = { ...Object.fromEntries(requiredEnv), ...request.env };
      const withheld = admission.audience.withheldFrom(testCase);
      const { clusters, cluster: sentTo = clusters } = plan.allocation[0]?.directives ?? {};
      if (typeof sentTo === "string") request.cluster = sentTo;
      // Servers that only wait for visitors are rightly silent.
      return { ...request, env, withheld, ...(plan.expects.length === 0 && { stallTimeoutSeconds: 0 }) };
    },
    inspect(job, ended) {
      const plan = held ?? planOfJob();
      held = undefined;
      const resultTimeoutSeconds = settings.result_timeout;
      return inspect(job, ended, { testCase, plan, cluster, rules, secrets, clock: realClock, resultTimeoutSeconds });
    },
    judge: async (settled) =>
      settings.simulate
        ? withThresholds(verdictOf(heading, outcomesOf(settled), "rehearsed", REHEARSED), judging.thresholds)
        : decide(settled, judging),
    conclude: async (settled, status, cause) =>
      settled.some(isMeasured)
        ? unconfirmed(settled, judging, status, cause)
        : verdictOf(heading, outcomesOf(settled), status, cause),
  };
}

const REHEARSED: Cause = {
  class: "rehearsed",
  message: "ran on the simulator, so its limits are shown and not judged",
};

function configCause(problems: Problem[], fallbackFile: string): Cause {
  const { file = fallbackFile, line = 1, column = 1 } = problems[0] ?? {};
  return { class: "config", message: problems.map(describeProblem).join("\n"), location: { file, line, column } };
}
