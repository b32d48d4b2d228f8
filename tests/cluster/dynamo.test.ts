import { expect, it } from "vitest";
import { describeWith } from "../support/services.ts";
import { jobFiles, MOCKER, projectOnLab } from "./on-lab.ts";

const SERVICES = ["slurm", "dynamo", "aiperf", "tokenizer"];
const WITH_NGINX = [...SERVICES, "nginx", "node-exporter"];
/** Where a worker says that it takes requests. */
const NODE_ADDRESS = /127\.0\.1\.\d+(?=:\d{5})/;

describeWith(SERVICES, "Dynamo with mocker workers, measured by aiperf", () => {
  it.concurrent("passes, and turns red when a threshold is raised", { timeout: 300_000 }, async (context) => {
    const files = {
      "configs/mocker.yaml": {
        ...MOCKER,
        benchmark: { type: "aiperf", isl: 64, osl: 16, concurrencies: [2], num_prompts_mult: 4, num_warmup_mult: 0 },
        thresholds: [{ metric: "output_throughput", min: 1 }],
      },
      "configs/raised.yaml": { extends: "mocker.yaml", thresholds: [{ metric: "output_throughput", min: 1e9 }] },
      "testlists/both.txt": "mocker\nraised\n",
      "disagg.yaml": { confirm: false },
    };
    const project = projectOnLab(SERVICES, files, context);
    const run = await project.vitest(["--testlist", "both.txt"]);

    const { mocker, raised } = project.verdicts();
    expect([mocker.status, raised.status], run.all).toEqual(["passed", "regressed"]);
    expect(run.exitCode).toBe(1);
    expect(project.results().run.scheduler).toBe("slurm");
    expect(mocker.results).toMatchObject([
      { point: { concurrency: 2 }, metrics: { completed: 8, output_tokens: 128 } },
    ]);
    expect(raised.checks.filter(({ ok }) => !ok)).toMatchObject([{ metric: "output_throughput", limit: 1e9 }]);

    const [prefill, decode] = ["prefill", "decode"].map(
      (role) => jobFiles(mocker, `*_${role}_w0.out`)[0].match(NODE_ADDRESS)?.[0],
    );
    expect([prefill, decode]).toEqual([expect.any(String), expect.any(String)]);
    expect(prefill).not.toBe(decode);
  });
});

describeWith(WITH_NGINX, "nginx before two Dynamo frontends", () => {
  it.concurrent("serves a trace that aiperf replays, while the nodes are sampled", {
    timeout: 300_000,
  }, async (context) => {
    const trace = Array.from({ length: 12 }, (_, index) => ({
      input_length: 40 + index,
      output_length: 4 + index,
    }));
    const project = projectOnLab(
      WITH_NGINX,
      { "data/trace.jsonl": trace.map((row) => JSON.stringify(row)).join("\n") },
      context,
    );
    project.write("configs/replay.yaml", {
      ...MOCKER,
      roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 2, workers: 2 } },
      frontend: { type: "dynamo", num_additional_frontends: 1 },
      observability: { tachometer: { enabled: true, default_exporters: false, node_exporter: { port: 9101 } } },
      extra_mount: [`${project.path("data")}:/traces`],
      benchmark: { type: "trace-replay", trace_file: "/traces/trace.jsonl", concurrencies: [2] },
    });
    const run = await project.vitest();

    const { replay } = project.verdicts();
    expect([replay.status, run.exitCode], run.all).toEqual(["passed", 0]);
    expect(replay.results).toMatchObject([{ metrics: { completed: trace.length } }]);

    const frontends = jobFiles(replay, "*_frontend_*.out");
    expect(frontends.map((log) => /request completed.*chat_completions.*success/.test(log))).toEqual([true, true]);
    const samples = jobFiles(replay, "*/node_exporter_*.prom");
    expect(samples.map((page) => /^node_memory_MemTotal_bytes \S+ \d+$/m.test(page))).toEqual([true, true, true]);
  });
});
