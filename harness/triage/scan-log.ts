import type { Evidence } from "../model/verdict.ts";
import { readLineBlocks, withoutColour } from "../support/stream-file.ts";
import { type Rule, type Rules, WEIGHTS, type Weight } from "./rule.ts";
import { FRAMES } from "./rules/frames.ts";
import { Sieve } from "./sieve.ts";

/** The job script writes this line into a server's log before it stops the server. */
export const STOP_MARKER = "[disagg] stopping servers";

/** Lines that change how the others are read. */
const LANDMARKS: Record<string, string> = {
  ...FRAMES,
  traceback: "Traceback \\(most recent call last\\)",
  stopped: STOP_MARKER.replace(/[[\]]/g, "\\$&"),
  cancelled: "\\*\\*\\* (JOB|STEP) .* CANCELLED AT |srun: forcing job termination",
  survived: "The server is fired up and ready|Application startup complete|Autotuning process ends",
};
const CALM_LEVEL = /\b(?:WARN|WARNING|INFO|DEBUG)\b|\[[WI]\]/;
const MAX_EVIDENCE = 500;
/** An expression with two `.*` takes quadratic time, so it sees a very long line's two ends only. */
const LINE_END_BYTES = 4096;

export interface Finding {
  rule: Rule;
  evidence: Evidence;
}

export function rankOf(weight: Weight): number {
  return WEIGHTS.indexOf(weight);
}

/** A function that finds the line that best explains one log. */
export function logScanner({ rules, harmless }: Rules): (file: string) => Promise<Finding | undefined> {
  const patterns = [...rules.map((rule) => rule.pattern), ...Object.values(LANDMARKS)];
  const expressions = patterns.map((pattern) => new RegExp(pattern, "s"));
  const vetoes = harmless.map((pattern) => new RegExp(pattern, "s"));
  const sieve = new Sieve(patterns);
  const landmarks = Object.keys(LANDMARKS);

  return async (file) => {
    const story = new Story();
    let next = 1;
    for await (const block of readLineBlocks(file)) {
      next = sieve.scan(block, next, (bytes, line, candidates) => {
        if (story.isOver) return;
        const text = textOf(bytes);
        const matched = candidates.filter((index) => expressions[index]?.test(text)).sort((a, b) => a - b);
        const rule = story.choose(
          matched.flatMap((index) => rules[index] ?? []),
          text,
        );
        if (rule && !vetoes.some((veto) => veto.test(text))) {
          const at = text.search(expressions[rules.indexOf(rule)] as RegExp);
          story.add({ rule, evidence: { file, line, text: excerpt(text, at) } });
        }
        for (const index of matched) story.pass(landmarks[index - rules.length]);
      });
      if (story.isOver) break;
    }
    return story.best();
  };
}

/** What one log has shown so far: the first line for each rule. */
class Story {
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
      for (const rule of this.#findings.keys())
        if (["gpu_oom", "unknown"].includes(rule.class)) this.#findings.delete(rule);
    }
  }

  best(): Finding | undefined {
    return [...this.#findings.values()].sort((a, b) => rankOf(a.rule.weight) - rankOf(b.rule.weight))[0];
  }
}

function textOf(bytes: Buffer): string {
  if (bytes.length <= 2 * LINE_END_BYTES) return withoutColour(bytes.toString());
  return withoutColour(`${bytes.subarray(0, LINE_END_BYTES)} ${bytes.subarray(-LINE_END_BYTES)}`);
}

function excerpt(line: string, at: number): string {
  const from = at > MAX_EVIDENCE / 2 && line.length > MAX_EVIDENCE ? at - 100 : 0;
  const text = line
    .slice(from, from + MAX_EVIDENCE)
    .replace(/\p{Cc}+/gu, " ")
    .trim();
  return `${from > 0 ? "…" : ""}${text}${from + MAX_EVIDENCE < line.length ? "…" : ""}`;
}
