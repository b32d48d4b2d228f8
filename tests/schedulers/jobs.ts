import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readJobRecord } from "../../harness/schedulers/script/folder.ts";
import { loadRules, watchPatterns } from "../../harness/triage/index.ts";

export function step(name, script, more = {}) {
  const argv = Array.isArray(script) ? script : ["bash", "-c", script];
  return { name, role: "test", kind: "task", fatal: true, nodes: [0], env: {}, argv, log: `${name}.out`, ...more };
}

export function service(name, script, more = {}) {
  return step(name, script, { kind: "service", ...more });
}

/** A job of one phase, or of `plan.phases`, in a fresh folder with an awkward name. */
export function jobOf(context, steps, { nodes = 1, plan = {}, ...more } = {}) {
  const root = mkdtempSync(join(tmpdir(), "disagg-job-"));
  context.onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return {
    name: basename(root),
    dir: join(root, "a b%j $x'#"),
    since: Date.now(),
    testId: "contract",
    env: {},
    nodejs: process.execPath,
    avoidNodes: [],
    stallTimeoutSeconds: 0,
    watch: watchPatterns(loadRules()),
    ...more,
    plan: {
      allocation: [{ nodes, gpusPerNode: 4, directives: { nodes: String(nodes), "gpus-per-node": "4" } }],
      timeLimitSeconds: 300,
      env: {},
      files: [],
      phases: [{ name: "only", stage: "startup", steps }],
      expects: [],
      prerequisites: [],
      notes: [],
      ...plan,
    },
  };
}

export async function until(condition) {
  for (;;) {
    const value = await condition();
    if (value) return value;
    await setTimeout(200);
  }
}

export async function endOf(scheduler, job) {
  const report = await until(async () => {
    const found = (await scheduler.poll([job])).get(job.name);
    return found?.phase === "ended" && (scheduler.settle ? scheduler.settle(job, found) : found);
  });
  return { report, record: await readJobRecord(job.dir), read: (name) => readFileSync(join(job.dir, name), "utf8") };
}

export async function runToEnd(scheduler, job) {
  const { outcome, jobId, message } = await scheduler.submit(job);
  if (outcome !== "accepted") throw new Error(message);
  return endOf(scheduler, { ...job, jobId });
}
