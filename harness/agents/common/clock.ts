import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";

/** Monotonic milliseconds. */
export function now(): number {
  return performance.now();
}

/** Returns at once if the deadline has passed, so that a late process catches up. */
export async function sleepUntil(deadline: number): Promise<void> {
  const left = deadline - now();
  if (left > 0) await sleep(Math.ceil(left));
}
