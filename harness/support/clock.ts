import { setTimeout } from "node:timers/promises";

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Ends early, without an error, once `signal` is aborted. */
  sleep(seconds: number, signal?: AbortSignal): Promise<void>;
}

export const realClock: Clock = {
  now: Date.now,
  sleep: (seconds, signal) => setTimeout(Math.min(seconds * 1000, 2 ** 31 - 1), undefined, { signal }).catch(() => {}),
};
