/** How surely a line names the root cause, surest first. Among equals in one log, the earliest line wins. */
const WEIGHTS = [
  /** The scheduler took the job's nodes away: everything else follows from that. */
  "eviction",
  "cause",
  /** A link or a container broke, for a reason that another line may give. */
  "symptom",
  /** Time ran out, perhaps because the job was already stuck. */
  "deadline",
  /** An error of no known class, or a peer that went away. */
  "error",
  /** Something died. */
  "death",
] as const;
export type Weight = (typeof WEIGHTS)[number];

export function rankOf(weight: Weight): number {
  return WEIGHTS.indexOf(weight);
}

export interface Rule {
  class: string;
  /** A POSIX extended expression that means the same in JavaScript. */
  pattern: string;
  weight: Weight;
  /** In place of the class's own. */
  hint?: string;
  /** A server that prints this cannot recover, so the job is ended at once. */
  fatal?: boolean;
}

export interface Rules {
  rules: Rule[];
  /** A line that matches one of these is never evidence, and never ends a job. */
  harmless: string[];
}

/** A pattern a line. */
export function patternsIn(text: string): string[] {
  return text.trim().split(/\s*\n\s*/);
}

/** A pattern a line; the word `FATAL` before one marks it as fatal. */
export function rulesOf(className: string, weight: Weight, text: string): Rule[] {
  return patternsIn(text).map((line) => {
    const pattern = line.replace(/^FATAL /, "");
    return { class: className, pattern, weight, ...(pattern !== line && { fatal: true }) };
  });
}
