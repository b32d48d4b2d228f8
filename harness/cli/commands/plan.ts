import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { describeProblem } from "../../model/problem.ts";
import { describePlan } from "../../plan/describe.ts";
import { type PlanPreview, previewPlan } from "../../plan/preview.ts";
import { previewScript } from "../../schedulers/index.ts";
import { jobRequest } from "../../suite/job-request.ts";
import { type PlannedTest, planTest } from "../../suite/planned.ts";
import { UsageError } from "../../support/errors.ts";
import { loadRules } from "../../triage/index.ts";
import { printJson, type Register } from "../command.ts";
import { addSelectionOptions, selectFrom } from "../selection.ts";

export const register: Register = (command) => {
  addSelectionOptions(command)
    .option("--script", "print each job's script")
    .option("--verbose", "show whole commands")
    .action((paths: string[], options: Record<string, unknown>) => {
      if (options.script && options.json) throw new UsageError("give --script or --json, not both");
      const { tests, project } = selectFrom(paths, options);
      const planned = tests.map((test) => planTest(test, project.settings));
      if (planned.some(({ errors }) => errors.length > 0)) process.exitCode = 1;
      if (options.json) return printJson({ cases: planned.map(asJson) });

      for (const test of planned) {
        printProblems(test);
        if (options.script) printScript(test, project.settings);
        else printOverview(test, options.verbose === true);
      }
    });
};

function preview({ plan, scheduler }: PlannedTest): PlanPreview | undefined {
  return plan && previewPlan(plan, scheduler !== "local");
}

function asJson(test: PlannedTest): object {
  const { id, file, name, errors, warnings } = test;
  return { id, file, name, errors, warnings, ...(preview(test) ?? { nodes: 0, sbatch: [], steps: [], files: {} }) };
}

function printProblems({ id, file, errors, warnings }: PlannedTest): void {
  for (const problem of errors) console.error(`error: ${id}: ${describeProblem({ file, ...problem })}`);
  for (const problem of warnings) console.error(`warning: ${id}: ${describeProblem({ file, ...problem })}`);
}

function printOverview(test: PlannedTest, wholeCommands: boolean): void {
  const shown = preview(test);
  if (!shown || !test.case) return;
  const [size, ...lines] = describePlan(
    test.case.job,
    test.scheduler === "local" ? { ...shown, sbatch: [] } : shown,
    wholeCommands,
  );
  console.log(
    [`${test.id}: ${size}, ${test.scheduler} scheduler`, ...lines.map((line) => line && `  ${line}`), ""].join("\n"),
  );
}

function printScript(test: PlannedTest, settings: Settings): void {
  if (!test.case || !test.plan) return;
  const name = test.id.replace(/[^\w.-]+/g, "-");
  const handle = { name, dir: join(settings.reports, "by-hand", name), since: 0 };
  const request = jobRequest(test.case, test.plan, handle, { settings, rules: loadRules(settings.triage_rules) });
  process.stdout.write(previewScript(test.scheduler, request));
}
