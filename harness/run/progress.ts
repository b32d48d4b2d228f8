import type { RunState } from "../store/run-state.ts";

/** Live lines on stderr, which leaves stdout to Vitest's reporters and to `--json`. */
export class Progress {
  readonly #said = new Set<string>();

  line(message: string): void {
    process.stderr.write(`[disagg] ${message}\n`);
  }

  /** Variants of one file share their warnings and notes. */
  once(message: string): void {
    if (!this.#said.has(message)) this.line(message);
    this.#said.add(message);
  }

  event(state: RunState, key: string, message: string): void {
    const open = state.openJobs();
    const running = open.filter((job) => job.started).length;
    const counts = `${open.length - running} queued, ${running} running, ${state.verdictCount}/${state.tests.size} done`;
    this.line(`${new Date().toTimeString().slice(0, 8)} ${key}: ${message} [${counts}]`);
  }
}
