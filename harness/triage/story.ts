import type { Evidence } from "../model/verdict.ts";
import { type Rule, rankOf, type Weight } from "./rule.ts";
import { FRAMES } from "./rules/frames.ts";

/** The job script writes this line into a server's log before it stops the server. */
export const STOP_MARKER = "[disagg] stopping servers";

/** Lines that change how the others are read. */
export const LANDMARKS: Record<string, string> = {
  ...FRAMES,
  traceback: "Traceback \\(most recent call last\\)",
  stopped: STOP_MARKER.replace(/[[\]]/g, "\\$&"),
  cancelled: "\\*\\*\\* (JOB|STEP) .* CANCELLED AT |srun: forcing job termination",
  survived: "The server is fired up and ready|Application startup complete|Autotuning process ends",
};
const CALM_LEVEL = /\b(?:WARN|WARNING|INFO|DEBUG)\b|\[[WI]\]/;

export interface Finding {
  rule: Rule;
  evidence: Evidence;
}

/** What one log has shown so far: the first line for each rule. */
export class Story {
  isOver = false;
  #findings = new Map<Rule, Finding>();
  #weakest: Weight = "death";
  #isCancelled = false;
  /** The class that the current traceback's frames suggest. */
  #framed: string | undefined;

  /** The rule that speaks for a line, unless it has nothing new to say. */
  choose(matched: Rule[], text: string): Rule | undefined {
    // An engine's word that it died is often shaped like an exception, but explains nothing.
    const isDeath = matched.some((rule) => rule.weight === "death");
    const [rule] = matched
      .filter((each) => each.class !== "unknown" || (!CALM_LEVEL.test(text) && (!isDeath || each.weight === "death")))
      .sort((a, b) => rankOf(a.weight) - rankOf(b.weight));
    if (!rule || this.#findings.has(rule) || rankOf(rule.weight) > rankOf(this.#weakest)) return undefined;
    // Processes that are being killed lose their peers. A cause may still be on its way through a buffer.
    const isAftermath = this.#isCancelled && !["eviction", "cause", "deadline"].includes(rule.weight);
    return isAftermath ? undefined : rule;
  }

  add({ rule, evidence }: Finding): void {
    const isBare = rule.class === "unknown" && rule.weight === "error";
    this.#findings.set(rule, { rule: isBare && this.#framed ? { ...rule, class: this.#framed } : rule, evidence });
    if (rule.weight === "deadline") this.#weakest = "eviction";
  }

  pass(landmark: string | undefined): void {
    if (landmark === "stopped") this.isOver = true;
    else if (landmark === "traceback") this.#framed = undefined;
    else if (landmark && landmark in FRAMES) this.#framed = landmark;
    else if (landmark === "cancelled") this.#isCancelled = true;
    else if (landmark === "survived" && ![...this.#findings.keys()].some((rule) => rule.fatal)) {
      this.#framed = undefined;
      for (const rule of this.#findings.keys())
        if (["gpu_oom", "unknown"].includes(rule.class)) this.#findings.delete(rule);
    }
  }

  best(): Finding | undefined {
    return [...this.#findings.values()].sort((a, b) => rankOf(a.rule.weight) - rankOf(b.rule.weight))[0];
  }
}
