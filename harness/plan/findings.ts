import type { Report } from "../backends/contract.ts";
import type { Case } from "../model/case.ts";
import type { Problem } from "../model/problem.ts";

export interface Findings extends Report {
  errors: Problem[];
  warnings: Problem[];
}

/** Problems located in the user's files. One that every worker of a role has is kept once. */
export function collectFindings(testCase: Case): Findings {
  const seen = new Set<string>();
  const adder = (problems: Problem[]) => (key: string, message: string) => {
    if (seen.has(`${key}\n${message}`)) return;
    seen.add(`${key}\n${message}`);
    problems.push({ ...testCase.locate(key), message });
  };
  const errors: Problem[] = [];
  const warnings: Problem[] = [];
  return { errors, warnings, error: adder(errors), warn: adder(warnings) };
}
