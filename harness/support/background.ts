import { setMaxListeners } from "node:events";

/** Work that nothing waits for until the end, and whose failure is only reported. */
export class Background {
  readonly #tasks = new Set<Promise<void>>();
  readonly #ending = new AbortController();
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
    setMaxListeners(0, this.#ending.signal);
  }

  /** Aborted once the work's time is up. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  add(work: Promise<unknown>): Promise<void> {
    const task = work.then(() => {}, this.#onError).finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
    return task;
  }

  endIn(seconds: number): void {
    setTimeout(() => this.#ending.abort(), seconds * 1000).unref();
  }

  /** Also waits for what is added meanwhile. */
  async settled(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }
}

/** The work's result, or undefined as soon as the signal is aborted. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
