import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { CHECKOUT } from "../support/project.ts";

// Just enough of each CI system to run its template's shell steps, as that system would.
// A pipeline is {event, list, image?, test?}. `shell(script, env)` runs one step and resolves to its exit code.

export const templatePath = (name) => join(CHECKOUT, "templates/ci", `${name}-nightly.yml`);
const template = (name) => parse(readFileSync(templatePath(name), "utf8"));

/** GitHub's expressions, as far as the template uses them, are also JavaScript's. */
function evaluate(expression, scope) {
  const functions = {
    always: () => true,
    fromJSON: JSON.parse,
    toJSON: JSON.stringify,
    format: (text, value) => text.replace("{0}", value),
  };
  const names = { ...functions, ...scope };
  const optional = expression.replaceAll("pull_request.", "pull_request?.").replaceAll(".folders.", ".folders?.");
  return new Function(...Object.keys(names), `return (${optional})`)(...Object.values(names));
}

export async function github({ event, list, image, test }, shell, temp) {
  const job = template("github").jobs.disagg;
  const repository = "team/perf";
  const scope = {
    github: {
      repository,
      event_name: { night: "schedule", change: "pull_request", manual: "workflow_dispatch" }[event],
      event: event === "change" ? { pull_request: { number: 7, head: { repo: { full_name: repository } } } } : {},
    },
    inputs: event === "manual" ? { gpu: list, test, run: "latest" } : {},
    vars: { NIGHTLY_IMAGE: image },
    matrix: { list },
    steps: {},
  };
  const lists = evaluate(job.strategy.matrix.list.slice(3, -2), scope);
  if (!evaluate(job.if, scope) || !lists.includes(list)) throw new Error(`no job for ${list} among ${lists}`);

  const filled = (env = {}) =>
    Object.fromEntries(
      Object.entries(env).map(([name, text]) => [name, `${evaluate(text.slice(3, -2), scope) ?? ""}`]),
    );
  const env = { ...filled(job.env), GITHUB_SHA: "abc123", RUNNER_TEMP: temp, GITHUB_ENV: join(temp, "env") };
  let exitCode = 0;
  for (const step of job.steps.filter((each) => each.run)) {
    if (step.run.includes("${{")) throw new Error(`"${step.name}" substitutes a value into its shell text`);
    if ((exitCode !== 0 && !step.if?.includes("always()")) || !evaluate(step.if ?? "true", scope)) continue;
    const status = await shell(step.run, { ...env, ...filled(step.env) });
    if (!step["continue-on-error"]) exitCode ||= status;
    if (!step.id) continue;
    scope.steps[step.id] = { outcome: status === 0 ? "success" : "failure" };
    for (const [, name, value] of readFileSync(env.GITHUB_ENV, "utf8").matchAll(/^(\w+)=(.*)$/gm)) env[name] = value;
  }
  return exitCode;
}

export async function gitlab({ event, list, image = "", test = "" }, shell) {
  const { variables, ...jobs } = template("gitlab");
  const env = {
    ...Object.fromEntries(Object.entries(variables).map(([name, { value }]) => [name, value])),
    CI_PIPELINE_SOURCE: { night: "schedule", change: "merge_request_event", manual: "web" }[event],
    CI_COMMIT_SHA: "abc123",
    CI_PROJECT_ID: "1",
    NIGHTLY_IMAGE: image,
    ...(event === "change" && { CI_MERGE_REQUEST_IID: "7", CI_MERGE_REQUEST_SOURCE_PROJECT_ID: "1" }),
    ...(event === "manual" && { RERUN_GPU: list, RERUN_TEST: test }),
  };
  const chosen = Object.values(jobs).filter(({ rules }) =>
    rules?.some((rule) => evaluate(rule.if.replaceAll("$", "env."), { env })),
  );
  if (chosen.length !== 1) throw new Error(`${chosen.length} jobs match a pipeline from ${env.CI_PIPELINE_SOURCE}`);
  const job = { ...jobs[chosen[0].extends], ...chosen[0] };
  const own = job.variables.LIST?.replace(/\$(\w+)/, (_, name) => env[name]);
  env.LIST = own ?? job.parallel.matrix[0].LIST.find((each) => each === list);

  const exitCode = await shell([...job.before_script, ...job.script].join("\n"), env);
  await shell(job.after_script.join("\n"), env);
  return exitCode;
}
