import { statSync } from "node:fs";
import { resolve } from "node:path";
import { describeProblem } from "../../model/problem.ts";
import type { Verdict } from "../../model/verdict.ts";
import { isSimulated } from "../../plan/index.ts";
import { shown } from "../../reports/failure.ts";
import { thresholdsOn } from "../../run/judge.ts";
import { judgeFolder } from "../../run/judge-folder.ts";
import { planTest } from "../../suite/planned.ts";
import { InputError } from "../../support/errors.ts";
import { redact, secretValues } from "../../support/redact.ts";
import { loadRules } from "../../triage/index.ts";
import { type Register, warn } from "../command.ts";
import { loadNamedTest } from "../named-test.ts";
import { addEditOptions, projectFrom } from "../selection.ts";

interface Options extends Record<string, unknown> {
  cluster?: string;
  json?: boolean;
}

export const register: Register = (command) => {
  addEditOptions(command)
    .argument("<test>", "its ID, or a config file")
    .argument("<folder>", "what its job left, under this harness or another")
    .option("--cluster <name>", "for thresholds with when.cluster (default: the site file's)")
    .option("--json", "print JSON")
    .action(judge);
};

async function judge(name: string, folder: string, options: Options): Promise<void> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${folder} is not a folder`);
  const project = projectFrom(options);
  const { settings, site, env } = project;
  const { id, plan, case: testCase, errors } = planTest(loadNamedTest(name, project), { ...settings, simulate: false });
  if (!plan || !testCase) throw new InputError(errors.map(describeProblem).join("\n"));
  if (plan.expects.length === 0) throw new InputError(`${id} measures nothing, so there is nothing to judge`);
  const cluster = options.cluster ?? site.cluster;
  if (!cluster && testCase.thresholds.some((each) => each.cluster)) {
    warn("thresholds with when.cluster are left out: name the cluster with --cluster");
  }

  const test = {
    heading: { id, simulated: isSimulated(testCase), notes: [] },
    plan,
    thresholds: thresholdsOn(cluster ?? "", testCase.thresholds),
    maxErrorRate: testCase.maxErrorRate,
  };
  const verdict = await judgeFolder(resolve(folder), test, loadRules(settings.triage_rules));
  const secrets = [...Object.values(testCase.secrets), ...secretValues(env)];
  console.log(redact(options.json ? JSON.stringify(verdict, null, 2) : describe(verdict), secrets));
  if (verdict.status !== "passed") process.exitCode = 1;
}

function describe({ id, status, cause, checks, notes }: Verdict): string {
  const { evidence, hint, message = "" } = cause ?? {};
  const said = new Set(checks.map((check) => check.message));
  return [
    ...checks.map((check) => `${check.ok ? "ok    " : "FAILED"}  ${check.message}`),
    ...message.split("\n").flatMap((line) => (line && !said.has(line) ? `FAILED  ${line}` : [])),
    ...(evidence ? [`Evidence: ${shown(evidence.file)}:${evidence.line}: ${evidence.text}`] : []),
    ...(hint ? [`Hint: ${hint}`] : []),
    ...notes.map((note) => `Note: ${note}`),
    `${id}: ${status}`,
  ].join("\n");
}
