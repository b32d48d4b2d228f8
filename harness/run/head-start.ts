import { schedulerOf } from "../suite/planned.ts";
import type { Admission, RunTest } from "./admit.ts";
import { expectedDuration } from "./durations.ts";
import { isWaived } from "./waiver.ts";

/** Fewer than this are planned in no time. */
const MANY_TESTS = 100;

/**
 * The tests of a long list that fill the window first, so that they can be queued while the others are being planned.
 * None where the choice takes the others' plans or verdicts.
 */
export async function leadersOf(tests: RunTest[], admission: Admission): Promise<Set<RunTest>> {
  const { settings } = admission.project;
  const isPlain = settings.batch_size > 0 && settings.max_nodes <= 0 && !tests.some((test) => test.needs?.length);
  if (tests.length < MANY_TESTS || !isPlain || settings.simulate) return new Set();
  const ranked: { test: RunTest; seconds: number }[] = [];
  for (const test of tests) {
    if (!test.case || isWaived(test)) continue;
    const cluster = await admission.clusterOf(schedulerOf(test.case, settings)).catch(() => undefined);
    if (!cluster) continue;
    const limit = test.listing?.timeLimitSeconds ?? test.case.job.slurm.timeLimitSeconds;
    ranked.push({
      test,
      seconds: expectedDuration(await admission.history.recent(test.id, cluster.name), limit).seconds,
    });
  }
  if (settings.order === "longest") ranked.sort((a, b) => b.seconds - a.seconds);
  return new Set(ranked.slice(0, settings.batch_size).map(({ test }) => test));
}
