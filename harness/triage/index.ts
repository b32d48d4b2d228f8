import type { Cause } from "../model/verdict.ts";

export interface Rule {
  class: string;
  pattern: string;
  hint?: string;
  fatal?: boolean;
}

export interface Rules {
  rules: Rule[];
  harmless: string[];
}

/** The job script writes this line into a server's log before it stops the server. */
export const STOP_MARKER = "[disagg] stopping servers";

export function loadRules(_siteFile?: string): Rules {
  return { rules: [], harmless: [] };
}

export async function triage(_paths: string[], _rules: Rules): Promise<Cause> {
  return { class: "none", message: "Nothing is wrong in the logs" };
}

export function hintFor(_className: string): string | undefined {
  return undefined;
}

export function watchPatterns(rules: Rules): { fatal: string[]; harmless: string[] } {
  return { fatal: rules.rules.filter((rule) => rule.fatal).map((rule) => rule.pattern), harmless: rules.harmless };
}
