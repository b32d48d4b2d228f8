import { setImmediate as nextTurn } from "node:timers/promises";
import { now, sleepUntil } from "../common/clock.ts";
import { Endpoint } from "./endpoint.ts";
import { type Lag, watchLag } from "./lag.ts";
import type { Options } from "./options.ts";
import { measure, type Outcome } from "./request.ts";
import { arrivalTimes, promptAt } from "./schedule.ts";
import { emptyHistogram, type Histogram, record } from "./statistics.ts";

/** Places in the counters that all threads share. */
export const COUNTER = { taken: 0, ended: 1, isFlowing: 2 } as const;
/** With more, a request's TTFT includes connecting the others; with fewer, reading open streams holds up the ramp. */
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
  lag: Lag;
}

export async function runShare({ options, slots, counters }: Share): Promise<Tally> {
  const endpoint = new Endpoint(options.url, options.reuseConnections);
  const arrivals = arrivalTimes(options);
  const outcomes: Outcome[] = [];
  const gaps = emptyHistogram();
  const stopWatching = watchLag();
  const start = now();

  function onGap(ms: number): void {
    record(gaps, ms);
    // A write for every chunk would have the threads' cores fight over this memory.
    if (counters[COUNTER.isFlowing] === 0) Atomics.store(counters, COUNTER.isFlowing, 1);
  }

  /** Slots that start together all build their prompts before any starts its clock. */
  function send(index: number): Promise<Outcome> {
    return Promise.resolve(promptAt(options, index)).then((prompt) => measure(endpoint, prompt, onGap));
  }

  async function fillSlot(): Promise<void> {
    for (;;) {
      const index = Atomics.add(counters, COUNTER.taken, 1);
      if (index >= options.requests) return;
      await sleepUntil(start + (arrivals[index] ?? 0));
      outcomes.push(await send(index));
      Atomics.add(counters, COUNTER.ended, 1);
    }
  }

  const running: Promise<void>[] = [];
  for (let slot = 0; slot < slots; slot++) {
    running.push(fillSlot());
    if (running.length % SLOTS_PER_TURN === 0) await nextTurn();
  }
  await Promise.all(running);
  const durationMs = now() - start;
  const lag = stopWatching();
  endpoint.close();
  return { outcomes, gaps, durationMs, lag };
}
