import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { describeProblem } from "../../model/problem.ts";
import { describePlan } from "../../plan/describe.ts";
import { type PlanPreview, previewPlan } from "../../plan/preview.ts";
import { previewScript } from "../../schedulers/index.ts";
import { renderManifests } from "../../schedulers/kubernetes/manifests.ts";
import type { JobRequest } from "../../schedulers/scheduler.ts";
import { jobRequest } from "../../suite/job-request.ts";
import { type PlannedTest, planTest } from "../../suite/planned.ts";
import { UsageError } from "../../support/errors.ts";
import { loadRules } from "../../triage/index.ts";
import { printJson, type Register } from "../command.ts";
import { estimateLines, estimateList } from "../plan-estimate.ts";
import { addSelectionOptions, selectFrom } from "../selection.ts";

export const register: Register = (command) => {
  addSelectionOptions(command)
    .option("--script", "print each job's script, or on Kubernetes its manifests")
    .option("--verbose", "show whole commands")
    .option("--batch-size <n>", "jobs in flight, for the estimate")
    .option("--track <name>", "the history that the estimate goes by")
    .option("--fetch-history", "for the estimate, read the history even if it is in S3")
    .action(async (paths: string[], options: Record<string, unknown>) => {
      if (options.script && options.json) throw new UsageError("give --script or --json, not both");
      const { tests, project } = selectFrom(paths, options);
      const planned = tests.map((test) => planTest(test, project.settings));
      if (planned.some(({ errors }) => errors.length > 0)) process.exitCode = 1;
      const estimate = options.script ? undefined : await estimateList(planned, project, options.fetchHistory === true);
      if (options.json) return printJson({ cases: planned.map((test) => asJson(test, project.settings)), estimate });

      for (const test of planned) {
        printProblems(test);
        if (options.script) printScript(test, project.settings);
        else printOverview(test, options.verbose === true);
      }
      for (const line of estimate ? estimateLines(estimate, project, new Date()) : []) console.log(line);
    });
};

function preview({ plan, scheduler }: PlannedTest): PlanPreview | undefined {
  return plan && previewPlan(plan, scheduler !== "local");
}

function asJson(test: PlannedTest, settings: Settings): object {
  const { id, file, name, errors, warnings } = test;
  const shown = preview(test) ?? { nodes: 0, sbatch: [], steps: [], files: {} };
  if (test.scheduler !== "kubernetes") return { id, file, name, errors, warnings, ...shown };
  const request = requestOf(test, settings);
  return { id, file, name, errors, warnings, ...shown, sbatch: [], manifests: request ? renderManifests(request) : [] };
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
    test.scheduler === "slurm" ? shown : { ...shown, sbatch: [] },
    wholeCommands,
  );
  console.log(
    [`${test.id}: ${size}, ${test.scheduler} scheduler`, ...lines.map((line) => line && `  ${line}`), ""].join("\n"),
  );
}

function printScript(test: PlannedTest, settings: Settings): void {
  const request = requestOf(test, settings);
  if (request) process.stdout.write(previewScript(test.scheduler, request));
}

function requestOf(test: PlannedTest, settings: Settings): JobRequest | undefined {
  if (!test.case || !test.plan) return undefined;
  const name = test.id.replace(/[^\w.-]+/g, "-");
  const handle = { name, dir: join(settings.reports, "by-hand", name), since: 0 };
  return jobRequest(test.case, test.plan, handle, { settings, rules: loadRules(settings.triage_rules) });
}
