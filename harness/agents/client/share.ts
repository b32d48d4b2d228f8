import { Agent } from "node:http";
import { monitorEventLoopDelay, performance } from "node:perf_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import { now, sleepUntil } from "../common/clock.ts";
import type { Options } from "./options.ts";
import { measure, type Outcome } from "./request.ts";
import { arrivalTimes, promptAt } from "./schedule.ts";
import { emptyHistogram, type Histogram, record } from "./statistics.ts";

/** Places in the counters that all threads share. */
export const COUNTER = { taken: 0, ended: 1, chunks: 2 } as const;
const LAG_RESOLUTION_MS = 10;
/** With more, a request's TTFT includes building the others; with fewer, reading open streams holds up the ramp. */
const SLOTS_PER_TURN = 64;

/** One thread's part of the load: some of the slots, which take requests from the common queue. */
export interface Share {
  options: Options;
  slots: number;
  counters: Int32Array;
}

export interface Tally {
  outcomes: Outcome[];
  gaps: Histogram;
  durationMs: number;
  lagP99Ms: number;
  /** The part of the time for which the thread was not waiting. */
  utilization: number;
}

export async function runShare({ options, slots, counters }: Share): Promise<Tally> {
  const agent = new Agent({ keepAlive: options.reuseConnections, maxFreeSockets: slots });
  const arrivals = arrivalTimes(options);
  const outcomes: Outcome[] = [];
  const gaps = emptyHistogram();
  const lag = monitorEventLoopDelay({ resolution: LAG_RESOLUTION_MS });
  const busyBefore = performance.eventLoopUtilization();
  const start = now();

  function onGap(ms: number): void {
    record(gaps, ms);
    Atomics.add(counters, COUNTER.chunks, 1);
  }

  async function fillSlot(): Promise<void> {
    for (;;) {
      const index = Atomics.add(counters, COUNTER.taken, 1);
      if (index >= options.requests) return;
      await sleepUntil(start + (arrivals[index] ?? 0));
      outcomes.push(await measure(options, promptAt(options, index), agent, onGap));
      Atomics.add(counters, COUNTER.ended, 1);
    }
  }

  lag.enable();
  const running: Promise<void>[] = [];
  for (let slot = 0; slot < slots; slot++) {
    running.push(fillSlot());
    if (running.length % SLOTS_PER_TURN === 0) await nextTurn();
  }
  await Promise.all(running);
  const durationMs = now() - start;
  lag.disable();
  agent.destroy();
  return {
    outcomes,
    gaps,
    durationMs,
    lagP99Ms: Math.max(0, lag.percentile(99) / 1e6 - LAG_RESOLUTION_MS),
    utilization: performance.eventLoopUtilization(busyBefore).utilization,
  };
}
