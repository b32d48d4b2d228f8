import { describeProblem } from "../../model/problem.ts";
import { planTest } from "../../suite/planned.ts";
import { plural } from "../../support/plural.ts";
import { printJson, type Register } from "../command.ts";
import { addSelectionOptions, selectFrom } from "../selection.ts";

export const register: Register = (command) => {
  addSelectionOptions(command).action((paths: string[], options: Record<string, unknown>) => {
    const { tests, project } = selectFrom(paths, options);
    const cases = tests.map((test) => {
      const { id, file, errors, warnings } = planTest(test, project.settings);
      return { id, file, errors, warnings };
    });
    const invalid = cases.filter((each) => each.errors.length > 0).length;
    if (invalid > 0) process.exitCode = 1;
    if (options.json) return printJson({ cases });

    // Variants of one file mostly share their problems.
    const lines = cases.flatMap(({ file, errors, warnings }) => [
      ...errors.map((problem) => `error: ${describeProblem({ file, ...problem })}`),
      ...warnings.map((problem) => `warning: ${describeProblem({ file, ...problem })}`),
    ]);
    for (const line of new Set(lines)) console.log(line);
    console.log(`${plural(cases.length, "test")}: ${cases.length - invalid} valid, ${invalid} invalid`);
  });
};
