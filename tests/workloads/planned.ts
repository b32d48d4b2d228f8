import { join } from "node:path";
import { execa } from "execa";
import { globSync } from "tinyglobby";
import { expect } from "vitest";
import { bindText } from "../../harness/model/text.ts";
import { parseResultFile } from "../../harness/parsers/index.ts";
import { code, word } from "../../harness/schedulers/script/words.ts";
import { buildWorkload, planWorkloads } from "../../harness/workloads/index.ts";
import { agentPath, HOST, tempFolder } from "../agents/processes.ts";

const CONTEXT = {
  endpoint: { host: "localhost", port: "8000" },
  node: 0,
  container: { image: "engine.sqsh", mounts: [{ source: "/models/m", target: "/model" }] },
  env: {},
  servedName: "sim",
  tokenizer: "/model",
  gpus: { prefill: 4, decode: 8, agg: 0 },
  backend: "sglang",
  frontend: "dynamo",
  workers: [
    { role: "prefill", host: "p0", port: "7500" },
    { role: "decode", host: "d0", port: "7501" },
    { role: "decode", host: "d1", port: "7502" },
  ],
  metricsUrls: [],
  srtctlRoot: "/srtctl",
  profiling: [],
};

export function workloadsOf(benchmark, ...accuracy) {
  const build = ({ type, ...options }) => buildWorkload(type, options, "benchmark").workload;
  return { benchmark: build(benchmark), accuracy: accuracy.map(build) };
}

export function planOf(workloads, context = {}) {
  return planWorkloads(workloads.type ? workloadsOf(workloads) : workloads, { ...CONTEXT, ...context });
}

export function shown(value) {
  return bindText(
    value,
    (ref) => ({ output: "/logs", mounted: ref.inside, agent: `${ref.name}.mjs` })[ref.ref] ?? ref.ref,
  );
}

export function lineOf(step) {
  return step.argv.map(shown).join(" ");
}

/** The context of a job on this machine whose server is a simulator. */
export function against(server, context = {}) {
  const endpoint = { host: HOST, port: String(server.port) };
  return { endpoint, container: undefined, backend: "simulator", frontend: "simulator", workers: [], ...context };
}

/** Runs the steps, and gives the results that each expectation's globs then find. */
export async function runPlan(plan, env = {}) {
  expect(plan.errors).toEqual([]);
  const output = tempFolder();
  const bind = (ref) =>
    ({ output, mounted: ref.outside, nodejs: process.execPath, agent: agentPath(ref.name) })[ref.ref];
  for (const step of plan.steps) {
    const script = [
      "set -e",
      ...Object.entries(step.env).map(([name, value]) => `export ${name}=${word(value, bind)}`),
      ...(step.prelude ?? []).map((line) => code(line, bind)),
      `${step.argv.map((each) => word(each, bind)).join(" ")} 2>&1 | tee -a ${step.log}`,
    ];
    await execa("bash", ["-o", "pipefail", "-c", script.join("\n")], {
      cwd: output,
      env: { ...env, DISAGG_OUTPUT: output },
    });
  }
  const found = plan.expects.map(async ({ files }) => {
    const parsed = await Promise.all(
      globSync(files, { cwd: output }).map((file) => parseResultFile(join(output, file))),
    );
    return parsed.flatMap((file) => file.results);
  });
  return Promise.all(found);
}
