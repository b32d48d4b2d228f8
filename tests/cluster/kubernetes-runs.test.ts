import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { until } from "../schedulers/jobs.ts";
import { customConfig } from "../support/project.ts";
import { describeWith } from "../support/services.ts";
import { controlLab } from "./kubernetes/control-plane.ts";
import { kubernetesProject } from "./kubernetes/project.ts";

const simulated = (decodeMs) => ({
  schema: 2,
  engine: "simulator",
  resources: { gpu_type: "h100", gpus_per_node: 4 },
  roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 1, args: { decode_ms: decodeMs } } },
  benchmark: { type: "sa-bench", isl: 64, osl: 6, concurrencies: [2], num_prompts_mult: 2, num_warmup_mult: 0 },
  thresholds: [{ metric: "tpot_ms.p50", max: 250 }],
});
/** Waits for the test to put a file on the data claim. */
const gated = (keys = {}) =>
  customConfig({
    before: "echo at the gate; until [ -e /data/go ]; do sleep 0.2; done",
    kubernetes: { data_pvc: "data" },
    resilience: { backoff_initial: 0 },
    ...keys,
  });
const openGate = (nodes) => writeFileSync(join(nodes.claim("data"), "go"), "");
const statesOf = (verdict) => verdict.attempts.map(({ state, cause }) => [state, cause?.class]);

describeWith(["kubernetes"], "a run on Kubernetes", () => {
  describe.concurrent("through vitest", { timeout: 300_000 }, () => {
    test("two nodes of the simulator pass, and turn red on a regression", async (context) => {
      const { expect } = context;
      const files = { "configs/good.yaml": simulated(5), "configs/slow.yaml": simulated(400) };
      const { project, namespace, nodes } = await kubernetesProject(context, files, {
        kubernetes: { security: { mode: "restricted" }, result_pvc: "results" },
        namespaceLabels: { "pod-security.kubernetes.io/enforce": "restricted" },
      });
      const { exitCode, all } = await project.vitest();
      const { good, slow } = project.verdicts();
      expect([exitCode, good.status, slow.status], all).toEqual([1, "passed", "regressed"]);
      expect(slow.results[0].metrics["tpot_ms.p50"]).toBeGreaterThan(350);
      const [{ dir, nodes: hosts, jobId }] = good.attempts;
      expect(new Set(hosts).size).toBe(2);
      expect(readdirSync(dir).filter((name) => /^pod-\d_(prefill|decode)_w0\.out$/.test(name))).toHaveLength(2);
      expect(existsSync(join(nodes.claim("results"), "disagg", jobId, "job.log"))).toBe(true);
      expect(await namespace.leftovers()).toEqual([]);
    });

    test("an eviction is retried, and OOMKilled only if asked for", async (context) => {
      const { expect } = context;
      const { project, namespace, nodes } = await kubernetesProject(context, {
        "configs/evicted.yaml": gated(),
        "configs/oom.yaml": gated(),
        "configs/asked.yaml": gated({ resilience: { backoff_initial: 0, retry_on: ["OOMKilled"] } }),
      });
      const run = project.vitest();
      await Promise.all([0, 1, 2].map((nth) => nodes.podThatSaid("at the gate", { nth })));
      for (const pod of nodes.pods.slice(0, 3)) {
        if (pod.name.startsWith("evicted")) await nodes.evict(pod);
        else pod.kill("main", "OOMKilled");
      }
      await nodes.podThatSaid("at the gate", { nth: 4 });
      openGate(nodes);
      const { all } = await run;
      const { evicted, oom, asked } = project.verdicts();
      expect([evicted.status, oom.status, asked.status], all).toEqual(["passed", "failed", "passed"]);
      expect(statesOf(evicted)).toEqual([
        ["EVICTED", "preempted"],
        ["COMPLETED", undefined],
      ]);
      expect(statesOf(asked)).toEqual([
        ["OUT_OF_MEMORY", "host_oom"],
        ["COMPLETED", undefined],
      ]);
      expect(oom.cause.message).toContain("container main was OOMKilled");
      expect(readFileSync(join(oom.attempts[0].dir, "job.log"), "utf8")).toContain("exited with status 137");
      expect(await namespace.leftovers()).toEqual([]);
    });

    test("status and logs show a live job, and Ctrl-C leaves the namespace empty", async (context) => {
      const { expect } = context;
      const files = { "configs/live.yaml": gated(), "configs/pending.yaml": gated() };
      const { project, namespace, nodes } = await kubernetesProject(context, files);
      nodes.runs = ({ metadata }) => metadata.name.startsWith("live");
      const run = project.vitest();
      await nodes.podThatSaid("at the gate");
      await until(() => project.journal("submitted").length === 2 && project.journal("started").length === 1);
      const [status, logs] = await Promise.all([
        project.disagg(["status", "--json"]),
        project.disagg(["logs", "live"]),
      ]);
      expect(JSON.parse(status.stdout).tests.map((each) => each.status)).toEqual(["running", "queued"]);
      expect(logs.stdout).toContain("at the gate");
      run.kill("SIGINT");
      await run;
      expect(Object.values(project.verdicts()).map((each) => each.status)).toEqual(["cancelled", "cancelled"]);
      expect(await namespace.leftovers()).toEqual([]);
      expect((await project.disagg(["logs", "live"])).stdout).toContain("at the gate");
    });

    test("cleanup removes what a killed harness left, and doctor names what is missing", async (context) => {
      const { expect } = context;
      const { project, namespace, nodes } = await kubernetesProject(context, { "configs/left.yaml": gated() });
      const run = project.vitest();
      await nodes.podThatSaid("at the gate");
      run.kill("SIGKILL");
      await run;
      const [cleanup, doctor] = await Promise.all([project.disagg(["cleanup"]), project.disagg(["doctor", "--json"])]);
      expect(cleanup.stdout).toMatch(/CANCELLED\nNo job is left behind/);
      expect(await namespace.leftovers()).toEqual([]);
      const levels = Object.fromEntries(JSON.parse(doctor.stdout).checks.map(({ check, level }) => [check, level]));
      expect(levels).toMatchObject({ kubernetes: "ok", permissions: "ok", namespace: "ok", queue: "error" });
    });
  });

  test("a restart of the API server, then a SIGKILL and --resume, lose nothing and repeat nothing", {
    timeout: 300_000,
  }, async (context) => {
    const { expect } = context;
    const files = { "configs/a.yaml": gated(), "configs/b.yaml": gated() };
    const { project, namespace, nodes } = await kubernetesProject(context, files);
    context.onTestFinished(() => controlLab("up"), 120_000);
    const first = project.vitest([], { DISAGG_BATCH_SIZE: "1" });
    let said = "";
    first.all.on("data", (chunk) => {
      said += chunk;
    });
    await nodes.podThatSaid("at the gate");
    await until(() => project.journal("started").length === 1);
    await controlLab("crash");
    await until(() => said.includes("does not answer"));
    await controlLab("up");
    await until(() => said.includes("answers again"));

    first.kill("SIGKILL");
    await first;
    openGate(nodes);
    await until(async () => (await namespace.list("jobs"))[0].status.succeeded);
    const { exitCode, all } = await project.vitest([], { DISAGG_RESUME: "1" });
    expect(exitCode, all).toBe(0);
    expect(Object.values(project.verdicts()).map(statesOf)).toEqual([
      [["COMPLETED", undefined]],
      [["COMPLETED", undefined]],
    ]);
    expect(nodes.pods).toHaveLength(2);
    expect(await namespace.leftovers()).toEqual([]);
  });
});
