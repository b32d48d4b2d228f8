import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { PERF_COLUMNS } from "../../harness/parsers/perf-csv.ts";
import { describeWith, serviceEnv } from "../support/services.ts";
import { GSM8K, trtllmConfig } from "../support/trtllm.ts";
import { jobFiles, projectOnLab } from "./on-lab.ts";

const SERVICES = ["slurm"];
const STAND_IN = fileURLToPath(new URL("trtllm-stand-in.cjs", import.meta.url));
const PROGRAMS = ["python3", "trtllm-llmapi-launch", "trtllm-serve", "lm_eval"];
const CSV = "reports/latest/perf_script_test_results.csv";
const line = (test, id) => `test_disagg.py::TestDisaggBenchmark::test_${test}[${id}]\n`;

function withStandIns(files, context) {
  const programs = PROGRAMS.map((name) => [
    `bin/${name}`,
    `#!/bin/bash\nexec '${process.execPath}' '${STAND_IN}' ${name} "$@"\n`,
  ]);
  const data = { "models/Tiny-FP4/config.json": "{}", "data/prompts/short.json": "", "dist/t.whl": "" };
  const project = projectOnLab(SERVICES, { ...Object.fromEntries(programs), ...data, ...files }, context);
  const env = {
    PATH: [project.path("bin"), serviceEnv(SERVICES).PATH].join(delimiter),
    CONTAINER_IMAGE: "example/trtllm:lab",
    MODEL_DIR: project.path("models"),
    DATASET_DIR: project.path("data"),
  };
  return { project, env };
}

describeWith(SERVICES, "TensorRT-LLM's files", () => {
  it.concurrent("launch a stress test, and give its figures, its score and the CSV file", async (context) => {
    const config = trtllmConfig(GSM8K, {
      metadata: {
        metrics: {
          extractor_pattern: String.raw`Hit\ rate:\ ([\d.]+)\n Benchmark\ with\ concurrency\ (\d+)`,
          metric_names: ["HIT_RATE"],
        },
      },
      benchmark: { mode: "gen_only" },
      accuracy: {
        env_var: { HF_HOME: "<hf_home_path>" },
        tasks: { gsm8k: { extra_kwargs: { custom_config: "<repo_path>/task.yaml" } } },
      },
    });
    const files = {
      "test_configs/disagg/stress/m.yaml": config,
      "repo/task.yaml": "dataset_path: HF_HOME/gsm8k\n",
      "list.txt": line("stress", "disagg_stress_m"),
    };
    const { project, env } = withStandIns(files, context);
    const run = await project.vitest(["--disagg-test-list", "list.txt"], {
      ...env,
      ...{ REPO_DIR: project.path("repo"), HF_HOME_DIR: project.path("data"), UCX_TLS: "tcp" },
      ...{ INSTALL_MODE: "wheel", TRTLLM_WHEEL_PATH: project.path("dist/t.whl") },
    });
    const verdict = project.verdicts()["disagg/stress/m"];
    expect(verdict.status, run.all).toBe("passed");

    const calls = jobFiles(verdict, "calls.jsonl")[0]
      .trim()
      .split("\n")
      .map(JSON.parse as never) as Call[];
    const ranks = calls.filter(({ argv }) => argv[0] === "trtllm-llmapi-launch");
    const [prefill, first, second] = verdict.attempts[0].nodes;
    expect(ranks.map(({ host, env }) => `${host} ${env.SLURM_PROCID} ${env.SHARED}`).sort()).toEqual(
      [0, 1].flatMap((rank) => [`${prefill} ${rank} all`, `${first} ${rank} gen`, `${second} ${rank} gen`]).sort(),
    );
    expect(ranks.map(({ env }) => [env.CUDA_VISIBLE_DEVICES, env.UCX_TLS])).toEqual(Array(6).fill(["0,1", undefined]));
    expect(parse(ranks.find(({ host }) => host === prefill)?.file ?? "")).toEqual(parse(config).worker_config.ctx);
    const server = calls.find(({ argv }) => argv[1] === "disaggregated");
    expect(server?.host).toBe(first);
    expect(parse(server?.file ?? "")).toMatchObject({ backend: "pytorch", generation_servers: { num_instances: 2 } });
    // Once for each node of a step: three workers, the server and two clients.
    expect(calls.filter(({ argv }) => argv.includes(project.path("dist/t.whl")))).toHaveLength(6);
    expect(calls.at(-1)?.file).toBe(`dataset_path: ${project.path("data")}/gsm8k\n`);

    const [header, ...rows] = project
      .read(CSV)
      .trim()
      .split("\r\n")
      .map((row) => row.split(","));
    expect(header).toEqual(PERF_COLUMNS);
    expect(rows.map((row) => `${row[6]} ${row[16]} ${row[8]} ${row[12]}`)).toEqual(
      expect.arrayContaining([
        "test_stress[disagg_stress_m]_con:4 SERVER_MEDIAN_TTFT 100 valid",
        "test_stress[disagg_stress_m]_con:4 GEN_MEAN_STEP_TIME 4 valid",
        "test_stress[disagg_stress_m]_con:8 GEN_MEAN_STEP_TIME 8 valid",
        "test_stress[disagg_stress_m]_con:8 HIT_RATE 0.8 valid",
      ]),
    );
    const judged = await project.disagg(["judge", "disagg/stress/m", verdict.attempts[0].dir]);
    expect(judged.stdout).toContain("disagg/stress/m: passed");
  });

  it.concurrent("are judged against an imported past", async (context) => {
    const past = Array.from({ length: 12 }, (_, day) => {
      const cells = {
        test_name: "test_benchmark[disagg_perf_m]_con:2",
        perf_metric: 100 + (day % 3),
        start_timestamp: `2025-11-${10 + day} 01:00:00`,
        metric_type: "SERVER_MEDIAN_TTFT",
      };
      return PERF_COLUMNS.map((name) => cells[name] ?? "").join();
    });
    const config = trtllmConfig({ benchmark: { concurrency_list: 2 }, hardware: { num_gen_servers: 1 } });
    const files = { "test_configs/disagg/perf/m.yaml": config, "old.csv": [PERF_COLUMNS.join(), ...past].join("\n") };
    const { project, env } = withStandIns(files, context);
    expect((await project.disagg(["import", "old.csv"], env)).all).toContain("12 results added");
    const run = await project.vitest([], { ...env, STAND_IN_TTFT: "200", DISAGG_CONFIRM: "false" });
    expect(project.verdicts()["disagg/perf/m"], run.all).toMatchObject({
      status: "regressed",
      cause: { class: "history", message: expect.stringContaining("ttft_ms.p50") },
    });
  });

  it.concurrent("rehearse with their placeholders, which a real run names before submitting", async (context) => {
    const files = {
      "test_configs/disagg/accuracy/m.yaml": trtllmConfig(GSM8K, { hardware: { num_gen_servers: 1 } }),
      "list.txt": line("accuracy", "disagg_accuracy_m"),
    };
    const project = projectOnLab(SERVICES, files, context);
    await project.vitest(["--testlist", "list.txt"]);
    expect(project.results().tests).toMatchObject([
      { status: "invalid", attempts: [], cause: { message: expect.stringMatching(/CONTAINER_IMAGE.*DATASET_DIR/s) } },
    ]);
    const run = await project.vitest(["--testlist", "list.txt", "--simulate", "--scheduler", "slurm"]);
    expect(project.results().tests, run.all).toMatchObject([{ status: "rehearsed" }]);
    expect(project.read(CSV)).toContain(",simulated,");
    expect(project.read(CSV)).not.toContain(",valid,");
  });
});

interface Call {
  host: string;
  argv: string[];
  env: Record<string, string>;
  file?: string;
}
