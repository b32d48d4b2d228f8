import { performance } from "node:perf_hooks";
import { now } from "../common/clock.ts";
import { emptyHistogram, record, summarizeHistograms } from "./statistics.ts";

const TICK_MS = 20;

/** How well one thread kept up. */
export interface Lag {
  /** How long a packet that came at a random moment waited for the thread. */
  meanMs: number;
  /** Of the lateness of a timer. */
  p99Ms: number;
  /** The part of the time for which the thread was not waiting. */
  utilization: number;
}

/** Watches this thread's event loop, until the function that it gives is called. */
export function watchLag(): () => Lag {
  const lateness = emptyHistogram();
  const busyBefore = performance.eventLoopUtilization();
  const start = now();
  let last = start;

  function tick(): void {
    const time = now();
    record(lateness, Math.max(0, time - last - TICK_MS));
    last = time;
  }

  const timer = setInterval(tick, TICK_MS);
  return () => {
    clearInterval(timer);
    tick();
    return {
      // A hold-up catches packets in proportion to its length, and they wait for half of it.
      meanMs: lateness.sumOfSquares / 2 / (last - start),
      p99Ms: summarizeHistograms([lateness])?.p99 ?? 0,
      utilization: performance.eventLoopUtilization(busyBefore).utilization,
    };
  };
}
