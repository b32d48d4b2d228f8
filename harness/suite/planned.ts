import type { Settings } from "../config/settings.ts";
import { describePoint, isAt } from "../metrics/result.ts";
import type { Case, LoadedCase, SchedulerName } from "../model/case.ts";
import type { LaunchPlan } from "../model/plan.ts";
import type { Problem } from "../model/problem.ts";
import { type PlanContext, planCase, rehearse } from "../plan/index.ts";
import { fitToPods, withoutGpus } from "../schedulers/kubernetes/fit.ts";
import { DEFAULT_NODE_IMAGE } from "../schedulers/kubernetes/step-containers.ts";

export type PlannedTest<Test extends LoadedCase = LoadedCase> = Test & { scheduler: SchedulerName; plan?: LaunchPlan };

export function schedulerOf(testCase: Case | undefined, { scheduler, simulate }: Settings): SchedulerName {
  return simulate ? (scheduler ?? "local") : (testCase?.scheduler ?? scheduler ?? "slurm");
}

/** Adds the plan, and every problem that can be found without a cluster. */
export function planTest<Test extends LoadedCase>(
  test: Test,
  settings: Settings,
  supportsSegment = true,
): PlannedTest<Test> {
  const scheduler = schedulerOf(test.case, settings);
  if (!test.case) return { ...test, scheduler };
  const planned = (testCase: Case): Planning =>
    planFor(scheduler, testCase, { nodeImage: settings.node_image, supportsSegment });
  // The real job is planned for a rehearsal too: a config that could not run must not rehearse green.
  let { plan, errors, warnings } = planned(test.case);
  if (plan) errors = [...errors, ...unmeasuredPoints(test.case, plan)];
  if (plan && test.listing?.timeLimitSeconds) plan = { ...plan, timeLimitSeconds: test.listing.timeLimitSeconds };
  const rehearsal = settings.simulate && errors.length === 0 && rehearse(test.case);
  if (rehearsal) ({ plan, errors } = planned(rehearsal));
  if (rehearsal && plan && scheduler === "kubernetes") plan = withoutGpus(plan);
  return {
    ...test,
    scheduler,
    plan: errors.length === 0 ? plan : undefined,
    errors: [...test.errors, ...errors],
    warnings: [...test.warnings, ...warnings],
  };
}

type Planning = ReturnType<typeof planCase>;

function planFor(scheduler: SchedulerName, testCase: Case, context: PlanContext): Planning {
  if (scheduler !== "kubernetes") return planCase(testCase, context);
  const { nodeImage = DEFAULT_NODE_IMAGE } = context;
  const { plan, errors, warnings } = planCase(testCase, { ...context, nodeImage });
  if (!plan) return { errors, warnings };
  const fitted = fitToPods(testCase, plan, nodeImage);
  return { ...fitted, errors: [...errors, ...fitted.errors], warnings: [...warnings, ...fitted.warnings] };
}

/** A threshold at a point that the job never measures would be found out only after the GPU time is spent. */
function unmeasuredPoints({ thresholds }: Case, { expects }: LaunchPlan): Problem[] {
  const measured = expects.map(({ point }) => describePoint(point)).join("; ");
  return thresholds.flatMap(({ at = {}, metric, location }) => {
    const mayMatch = expects.some(({ point, search }) => {
      const known = Object.fromEntries(Object.entries(at).filter(([key]) => key in point));
      const isOtherKind = Object.keys(known).length === 0 && ("concurrency" in at ? "task" : "concurrency") in point;
      return search || Object.keys(at).length === 0 || (isAt(point, known) && !isOtherKind);
    });
    if (mayMatch || expects.length === 0) return [];
    const message = `${metric} has a limit at ${describePoint(at)}, but the job measures only: ${measured}`;
    return [{ ...location, key: "thresholds", message }];
  });
}
