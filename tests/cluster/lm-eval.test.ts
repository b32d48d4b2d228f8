import { dirname } from "node:path";
import { expect, it } from "vitest";
import { createProject } from "../support/project.ts";
import { describeWith, GGUF_MODEL, serviceEnv } from "../support/services.ts";

const CAPITALS = {
  France: "Paris",
  Italy: "Rome",
  Spain: "Madrid",
  Germany: "Berlin",
  Japan: "Tokyo",
  Russia: "Moscow",
  China: "Beijing",
  Greece: "Athens",
  Egypt: "Cairo",
  Portugal: "Lisbon",
  Austria: "Vienna",
  Ireland: "Dublin",
};

/** The harness starts `vllm serve MODEL FLAG...`. This hands the flags that matter to llama.cpp, which needs no GPU. */
const SERVER = `#!/usr/bin/env bash
flags=(--model "$2/model.gguf" --host 127.0.0.1 --ctx-size 512 --parallel 1 --threads 1)
while (($#)); do
  case $1 in --port | --rope-freq-scale) flags+=("$1" "$2") ;; --served-model-name) flags+=(--alias "$2") ;; esac
  shift
done
exec llama-server "\${flags[@]}"
`;

function taskIn(project) {
  return {
    task: "capitals",
    dataset_path: "json",
    dataset_kwargs: { data_files: { test: project.path("task/capitals.jsonl") } },
    test_split: "test",
    output_type: "generate_until",
    doc_to_text: "What is the capital of {{country}}?",
    doc_to_target: "{{capital}}",
    generation_kwargs: { until: ["."] },
    filter_list: [
      { name: "city", filter: [{ function: "regex", regex_pattern: " is ([A-Z]\\w+)" }, { function: "take_first" }] },
    ],
    metric_list: [{ metric: "exact_match", aggregation: "mean", higher_is_better: true }],
  };
}

function configIn(project, args) {
  return {
    schema: 2,
    engine: "vllm",
    frontend: { type: "vllm", enable_multiple_frontends: false },
    model: { path: dirname(GGUF_MODEL), container: "example/unused:local" },
    resources: { gpu_type: "h100", gpus_per_node: 1 },
    roles: { agg: { nodes: 1, workers: 1, args } },
    health_check: { interval_seconds: 1, max_attempts: 100 },
    observability: { tachometer: { enabled: false } },
    benchmark: {
      type: "lm-eval",
      tasks: ["capitals"],
      include_path: project.path("task"),
      max_tokens: 10,
      num_threads: 1,
    },
    thresholds: [{ metric: "accuracy", at: { task: "capitals" }, min: 0.7 }],
  };
}

describeWith(["lm-eval", "llama-cpp"], "lm-eval on a real model", () => {
  it("passes a healthy server, and fails one whose positions are scaled wrongly", { timeout: 300_000 }, async () => {
    const rows = Object.entries(CAPITALS).map(([country, capital]) => `${JSON.stringify({ country, capital })}\n`);
    const project = createProject({ "bin/vllm": SERVER, "task/capitals.jsonl": rows.join("") });
    project.write("task/capitals.yaml", taskIn(project));
    project.write("configs/healthy.yaml", configIn(project, {}));
    project.write("configs/misconfigured.yaml", configIn(project, { "rope-freq-scale": 0.01 }));
    const env = serviceEnv(["lm-eval", "llama-cpp"]);

    const { exitCode, all } = await project.vitest(["--scheduler", "local"], {
      ...env,
      PATH: `${project.path("bin")}:${env.PATH}`,
      HF_HOME: project.path("cache"),
      HF_HUB_OFFLINE: "1",
    });

    const { healthy, misconfigured } = project.verdicts();
    expect([healthy.status, misconfigured.status, exitCode], all).toEqual(["passed", "regressed", 1]);
    expect(healthy.results).toMatchObject([{ point: { task: "capitals", filter: "city" }, metrics: { samples: 12 } }]);
    expect(healthy.results[0].metrics.accuracy).toBeGreaterThan(0.7);
    expect(misconfigured.results[0].metrics.accuracy).toBeLessThan(0.3);
  });
});
