import { setImmediate } from "node:timers/promises";

/** Time that passes only when everything is asleep. */
export class VirtualClock {
  #now = Date.UTC(2030, 0, 1);
  #timers = [];

  now = () => this.#now;

  sleep = (seconds, signal) =>
    new Promise((wake) => {
      if (signal?.aborted) return wake();
      signal?.addEventListener("abort", wake, { once: true });
      this.after(seconds, wake);
    });

  after(seconds, action) {
    const at = this.#now + Math.round(seconds * 1000);
    this.#timers.splice(this.#timers.findLastIndex((timer) => timer.at <= at) + 1, 0, { at, action });
  }

  /** Runs until `promise` settles. Fails if it never would. */
  async run(promise, longestHours = 48) {
    const end = this.#now + longestHours * 3_600_000;
    let isSettled = false;
    const settle = () => {
      isSettled = true;
    };
    promise.then(settle, settle);
    for (await setImmediate(); !isSettled; await setImmediate()) {
      const timer = this.#timers.shift();
      if (!timer || timer.at > end) throw new Error(timer ? "it goes on for ever" : "it waits for nothing");
      this.#now = timer.at;
      timer.action();
    }
    return promise;
  }
}
