import { describeProblem, type Problem } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";

/** Problems that leave nothing more to read. */
export class ConfigError extends InputError {
  override name = "ConfigError";
  readonly problems: Problem[];

  constructor(...problems: Problem[]) {
    super(problems.map(describeProblem).join("\n"));
    this.problems = problems;
  }
}

/** Each once, in the order of the file. */
export function inOrder(problems: Problem[]): Problem[] {
  const distinct = new Map(problems.map((problem) => [describeProblem(problem), problem]));
  return [...distinct.values()].sort(
    (a, b) => (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0),
  );
}
