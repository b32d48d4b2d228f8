import type { Case } from "../model/case.ts";
import { gpuCount, type LaunchPlan, nodeCount } from "../model/plan.ts";
import type { History, PastTest } from "../store/history.ts";
import type { PlannedTest } from "../suite/planned.ts";
import type { Project } from "../suite/project.ts";
import type { SelectedTest } from "../suite/select.ts";
import { type Expected, expectedDuration, recentRuns } from "./durations.ts";
import { exceedsMaxNodes } from "./preflight.ts";
import { isWaived } from "./waiver.ts";
import { type Demand, demandsOf, type Sized, Window, type WindowSettings } from "./window.ts";

/** For one job a test, on a cluster that keeps no job waiting. */
export interface Estimate {
  gpuHours: number;
  /** From the first submission to the last job's end. */
  seconds: number;
  /** In the order in which they would start. */
  jobs: EstimatedJob[];
  /** Tests that a run refuses, since each needs more than `max_nodes`. They are not among `jobs`. */
  tooWide: string[];
}

export interface EstimatedJob extends Expected {
  id: string;
  nodes: number;
  gpuHours: number;
  /** Seconds after the first submission. */
  startsAfter: number;
}

type Runnable = PlannedTest<SelectedTest> & { case: Case; plan: LaunchPlan };

export async function estimateOf(
  tests: PlannedTest<SelectedTest>[],
  { settings, site }: Project,
  history: History | undefined,
): Promise<Estimate> {
  const wanted = tests.filter((test): test is Runnable => Boolean(test.case && test.plan) && !isWaived(test));
  const isTooWide = ({ plan, scheduler }: Runnable): boolean =>
    scheduler !== "local" && exceedsMaxNodes(plan, settings);
  const runnable = wanted.filter((test) => !isTooWide(test));
  const pastOf = pastsIn(settings.simulate ? undefined : history, site.cluster);
  const jobs = await Promise.all(
    runnable.map(async (test) => {
      const { id, plan, scheduler } = test;
      const { seconds, source } = expectedDuration(await pastOf(test), plan.timeLimitSeconds);
      const [nodes, gpus] = scheduler === "local" ? [0, 0] : [nodeCount(plan), gpuCount(plan)];
      return { id, nodes, seconds, source, gpuHours: (gpus * seconds) / 3600 };
    }),
  );
  const sized = jobs.map(({ id, nodes, seconds }, index): Sized => {
    return { key: id, nodes, expectedSeconds: seconds, needs: runnable[index]?.needs };
  });
  const started = startsOf(sized, settings).map(
    ({ index, at }) => ({ ...jobs[index], startsAfter: at }) as EstimatedJob,
  );
  return {
    gpuHours: started.reduce((sum, job) => sum + job.gpuHours, 0),
    seconds: started.reduce((last, job) => Math.max(last, job.startsAfter + job.seconds), 0),
    jobs: started,
    tooWide: wanted.filter(isTooWide).map(({ id }) => id),
  };
}

/** No cluster is asked for its name: unless the site file gives it, a test's past on any cluster will do. */
function pastsIn(
  history: History | undefined,
  siteCluster: string | undefined,
): (test: Runnable) => Promise<PastTest[]> {
  const known = [...new Set(history?.current().map(({ cluster }) => cluster))].filter((name) => name !== "local");
  return async (test) => {
    for (const cluster of test.scheduler === "local" ? ["local"] : siteCluster ? [siteCluster] : known) {
      const past = history ? await recentRuns(history, test.id, cluster) : [];
      if (past.length > 0) return past;
    }
    return [];
  };
}

/** Plays the tests through the run's own window. Gives each one's place in `tests` and its start, in seconds. */
export function startsOf(tests: Sized[], settings: WindowSettings): { index: number; at: number }[] {
  let now = 0;
  const window = new Window(settings, () => now * 1000);
  const demands = demandsOf(tests);
  const unended = new Set(tests.map(({ key }) => key));
  const starts: { index: number; at: number }[] = [];
  const running: { key: string; endsAt: number; release(): void }[] = [];
  let held = tests.map((test, index) => ({ ...test, index }));
  for (;;) {
    const isHeld = ({ needs = [] }: Sized): boolean => needs.some((key) => unended.has(key));
    for (const { key, index, expectedSeconds } of held.filter((test) => !isHeld(test))) {
      window.enqueue(demands[index] as Demand, (release) => {
        starts.push({ index, at: now });
        running.push({ key, endsAt: now + expectedSeconds, release });
      });
    }
    held = held.filter(isHeld);
    window.fill();
    const next = running.sort((a, b) => a.endsAt - b.endsAt).shift();
    if (!next) return starts;
    now = next.endsAt;
    unended.delete(next.key);
    next.release();
  }
}
