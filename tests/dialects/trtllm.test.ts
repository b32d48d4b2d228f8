import { describe, expect, test } from "vitest";
import { checkThreshold } from "../../harness/gates/thresholds.ts";
import { nodeCount, stepsOf } from "../../harness/model/plan.ts";
import { bindText } from "../../harness/model/text.ts";
import { planCase, rehearse } from "../../harness/plan/index.ts";
import { GSM8K, trtllmConfig } from "../support/trtllm.ts";
import { caseOf, errorsOf, folderWith, idsOf, jobOf, load, matching, warningsOf } from "./load.ts";

const env = {
  SLURM_PARTITION: "batch",
  SLURM_ACCOUNT: "perf",
  CONTAINER_IMAGE: "/images/a.sqsh",
  MODEL_DIR: "/models",
  DATASET_DIR: "/data",
};

function planned(changes = {}, options = {}) {
  const testCase = caseOf(trtllmConfig(changes), { env, ...options });
  const { plan, errors, warnings } = planCase(testCase, { supportsSegment: true });
  if (!plan) throw new Error(JSON.stringify(errors));
  const words = (texts) => texts.map((each) => bindText(each, ({ ref }) => `{${ref}}`)).join(" ");
  const steps = Object.fromEntries(
    stepsOf(plan).map((step) => [step.name, { ...step, line: words(step.argv), before: words(step.prelude ?? []) }]),
  );
  return { testCase, plan, steps, warnings };
}

describe("placeholders", () => {
  test("each unfilled one is a warning of the plan, and keeps it from being submitted but not rehearsed", () => {
    const { testCase, plan, warnings } = planned({}, { env: {} });
    const keys = ["slurm.account", "slurm.partition", "environment.container_image", "environment.model_path"];
    expect(warnings.map(({ key }) => key)).toEqual([...keys, "benchmark.dataset_file"]);
    expect(warnings[3]).toMatchObject({ line: expect.any(Number), message: expect.stringContaining("MODEL_DIR") });
    expect(plan.unfilled).toHaveLength(5);
    const rehearsal = planCase(rehearse(testCase) ?? testCase, { supportsSegment: true }).plan;
    expect(rehearsal?.unfilled).toBeUndefined();
    expect(rehearsal?.allocation[0].directives).not.toHaveProperty("account");
  });

  test("--set wins over a variable, that over the file, and the file over the site", () => {
    const site = { default_partition: "site", containers: { trtllm: "/s.sqsh" }, model_paths: { "Tiny-FP4": "/m" } };
    const partition = (changes, options) => jobOf(trtllmConfig(changes), { site, ...options }).slurm.partition;
    const own = { slurm: { partition: "own" } };
    expect(partition({}, {})).toBe("site");
    expect(partition(own, {})).toBe("own");
    expect(partition(own, { env })).toBe("batch");
    expect(partition(own, { env, set: ["slurm.partition=flag"] })).toBe("flag");
    expect(jobOf(trtllmConfig(), { site })).toMatchObject({ image: "/s.sqsh", model: { path: "/m" } });
    expect(jobOf(trtllmConfig(), { images: ["/new.sqsh"] }).image).toBe("/new.sqsh");
    expect(jobOf(trtllmConfig(), { env, set: ["model.container=/next.sqsh"] }).image).toBe("/next.sqsh");
  });

  test("variables are filled into a file's own mounts", () => {
    const config = trtllmConfig({ environment: { container_mount: "$SCRATCH/a:$SCRATCH/a:ro" } });
    expect(jobOf(config, { env: { SCRATCH: "/s" } }).mounts).toEqual([{ source: "/s/a", target: "/s/a:ro" }]);
  });

  test("a stored config keeps the values that it ran with, and no secret", () => {
    const secret = { environment: { server_env_var: "HF_TOKEN=hunter22 A=1" } };
    const first = caseOf(trtllmConfig(secret), { env, selector: "gen_only" });
    expect(first.source.resolved).not.toContain("hunter22");
    const later = { ...env, CONTAINER_IMAGE: "/b.sqsh", MODEL_DIR: "/moved", INSTALL_MODE: "source", GPU_TYPE: "H100" };
    const again = caseOf(first.source.resolved, { env: later });
    expect({ ...again.job, frontend: {} }).toEqual({ ...first.job, frontend: {} });
    expect(again.seriesKey).toEqual(first.seriesKey);
  });

  test("a new image or models' folder continues the series, and a new engine option does not", () => {
    const key = (options) => caseOf(trtllmConfig(), { env, ...options }).seriesKey;
    expect(key({ env: { ...env, CONTAINER_IMAGE: "/b.sqsh", MODEL_DIR: "/other" } })).toEqual(key({}));
    expect(key({ set: ["worker_config.gen.max_batch_size=4"] })).not.toEqual(key({}));
  });
});

describe("the launch", () => {
  test("gives each worker whole nodes, evenly filled, unless packing is compact", () => {
    const six = { worker_config: { gen: { tensor_parallel_size: 3, pipeline_parallel_size: 2 } } };
    const { plan, steps } = planned(six);
    expect(nodeCount(plan)).toBe(5);
    expect(steps.decode_1).toMatchObject({ nodes: [3, 4], gpus: [0, 1, 2], tasks: 6 });
    expect(steps.frontend_0.nodes).toEqual([1]);
    expect(plan.allocation[0].directives).toMatchObject({ gres: "gpu:4", segment: "5", account: "perf" });
    expect(nodeCount(planned({ hardware: { compact_packing: true } }).plan)).toBe(2);
  });

  test("gen_only holds the first batch, so no single request is sent before it", () => {
    const { plan, steps, testCase } = planned({ benchmark: { mode: "gen_only" } });
    expect(steps.decode_0.env).toMatchObject({ TLLM_BENCHMARK_REQ_QUEUES_SIZE: "2", SHARED: "gen", LEVEL: "info" });
    expect(steps.prefill_0.env).not.toHaveProperty("TRTLLM_DISABLE_KV_CACHE_TRANSFER_OVERLAP");
    expect(steps).not.toHaveProperty("benchmark_warmup");
    expect(plan.phases.flatMap(({ ready = [] }) => ready).filter((probe) => "body" in probe)).toEqual([]);
    expect(testCase.headlineMetrics).toEqual(["step_time_ms.mean", "step_time_ms.p50"]);
  });

  test("gen_only_no_context starts no prefill worker, and rehearses", () => {
    const { plan, steps, testCase } = planned({ benchmark: { mode: "gen_only_no_context" } });
    expect(plan.workerGpus).toEqual({ prefill: 0, decode: 4, agg: 0 });
    expect(steps.frontend_0.env.TRTLLM_DISAGG_BENCHMARK_GEN_ONLY).toBe("1");
    expect(planCase(rehearse(testCase) ?? testCase, { supportsSegment: true }).plan?.workerGpus.agg).toBe(4);
  });

  test("a mode in the ID counts requests as the successor does", () => {
    expect(idsOf(trtllmConfig())).toEqual(["t"]);
    const { steps } = planned({}, { selector: "gen_only" });
    expect(steps.benchmark_c2.line).toContain("--num-prompts 2 --max-concurrency 2");
    expect(steps.decode_0.env.TLLM_BENCHMARK_REQ_QUEUES_SIZE).toBe("1");
    const prefill = planned({}, { selector: "ctx_only" });
    expect(prefill.plan.workerGpus).toEqual({ prefill: 0, decode: 0, agg: 2 });
    expect(prefill.steps.benchmark_c4.line).toContain("--random-input-len 64 --random-output-len 1");
  });

  test("multiplies the concurrency by the gen servers, except for aiperf", () => {
    const points = ({ plan }) => plan.expects.map(({ point }) => point.concurrency);
    const own = planned();
    expect(points(own)).toEqual([4, 8]);
    expect(own.steps.benchmark_c8.line).toMatch(/--dataset-path \/data\/prompts\/short.json .*--num-prompts 16/);
    expect(own.plan.prerequisites.map(({ path }) => path)).toContain("/data/prompts/short.json");
    const sa = planned({ benchmark: { use_nv_sa_benchmark: true, benchmark_ratio: 0.8 } });
    expect(sa.steps.benchmark_c4.line).toMatch(/benchmark_serving.py .*--random-range-ratio 0.8 --use-chat-template/);
    const aiperf = planned({ benchmark: { use_aiperf: true, use_nv_sa_benchmark: true } });
    expect(points(aiperf)).toEqual([2, 4]);
    expect(aiperf.steps.benchmark_c2.line).toMatch(/^aiperf profile .*--request-count 4 --benchmark-duration 2400/);
  });

  test("installs what INSTALL_MODE names wherever it is needed, and builds once", () => {
    const paths = { ...env, REPO_DIR: "/src", TRTLLM_WHEEL_PATH: "/wheels/t.whl" };
    const inMode = (mode) => planned({ environment: { build_wheel: true } }, { env: { ...paths, INSTALL_MODE: mode } });
    expect(inMode("none").steps.decode_0.before).not.toContain("install-trtllm");
    const { steps, testCase } = inMode("wheel");
    for (const name of ["prefill_0", "frontend_0", "benchmark_c4"]) {
      expect(steps[name].before).toContain("install-trtllm.sh /wheels/t.whl");
    }
    expect(testCase.job.mounts).toContainEqual({ source: "/wheels", target: "/wheels" });
    expect(steps).not.toHaveProperty("build");
    expect(inMode("source").steps.build).toMatchObject({ before: "cd /src", nodes: [0] });
    expect(errorsOf(trtllmConfig(), { env: { INSTALL_MODE: "weel" } })).toEqual(matching(/INSTALL_MODE: expected/));
  });

  test("hands Enroot's variables to srun", () => {
    const { steps } = planned({ environment: { worker_env_var: "ENROOT_ALLOW_DEV=yes A=1" } });
    expect(steps.prefill_0.srun.export).toBe("ALL,ENROOT_ALLOW_DEV=yes");
  });

  test("profiles each role in its own window", () => {
    const { steps } = planned({ profiling: { nsys_on: true, gen_profile_range: "5-9" } });
    expect([steps.prefill_0, steps.decode_0].map(({ env }) => env.TLLM_PROFILE_START_STOP)).toEqual(["10-30", "5-9"]);
    expect(steps.decode_0.wrapper[0]).toBe("nsys");
  });

  test("reads the early layout", () => {
    const early = {
      metadata: { dataset_file: undefined },
      benchmark: { input_length: undefined, output_length: undefined, dataset_file: undefined },
      sequence: { input_length: 32, output_length: 4 },
      environment: { dataset_file: "/own/prompts.json" },
      accuracy: { enable_accuracy_test: true, model: "local-chat-completions", tasks: "gsm8k,mmlu" },
    };
    const { benchmark, accuracy } = planned(early).testCase.job.workloads;
    expect(benchmark).toMatchObject({ isl: 32, osl: 4, dataset_path: "/own/prompts.json" });
    expect(accuracy).toMatchObject([{ tasks: ["gsm8k"], endpoint_type: "chat" }, { tasks: ["mmlu"] }]);
  });
});

describe("validation", () => {
  test.for([
    [{ worker_config: { gen: { speculative_config: { num_nextn_predict_layers: 3 } } } }, /max_num_tokens .*needs 32/],
    [{ benchmark: { streaming: false } }, /streaming must be true/],
    [{ benchmark: { input_length: 120 } }, /gen.max_seq_len .*128$/],
    [{ worker_config: { ctx: { max_seq_len: 64 } } }, /ctx.max_seq_len/],
    [{ benchmark: { concurrency_list: undefined } }, /concurrency_list is required/],
    [{ benchmark: { concurrency_list: "1 x" } }, /concurrency_list expected/],
    [{ benchmark: { mode: "gen_only", use_nv_sa_benchmark: true } }, /sa-bench does not suit gen_only/],
    [{ environment: { server_env_var: "A=1 B" } }, /word 2 is not one/],
    [{ metadata: { accuracy: { datasets: [{ dataset_name: "gsm8k" }] } } }, /expected_value is required/],
    [{ metadata: { metrics: { extractor_pattern: "(a)(b)(c)", metric_names: ["A"] } } }, /3 groups for 1/],
    [{ treshold: [], thresholdz: [] }, /Did you mean thresholds/],
    [{ server_configs: [{ name: "a" }] }, /not supported: the aggregated/],
  ] as [object, RegExp][])("refuses %j", ([change, message]) => {
    expect(errorsOf(trtllmConfig(change)).at(-1)).toMatch(message);
  });

  test("only warns of a concurrency over the batch, and of a key that nothing reads", () => {
    const text = trtllmConfig({ benchmark: { concurrency_list: "8 9" }, slurm: { novelty: 1 } });
    expect(errorsOf(text)).toEqual([]);
    expect(warningsOf(text)).toEqual(matching(/slurm.novelty has no effect/, /9 is more than the 8 requests/));
    expect(errorsOf(trtllmConfig(), { set: ["benchmark.multi_rond=1"] })).toEqual(matching(/Did you mean/));
  });

  test("any value at any key gives a case or errors, never an exception", () => {
    const keys = ["metadata", "slurm.extra_args", "benchmark", "accuracy.tasks", "accuracy.env_var", "environment"];
    for (const key of [...keys, "hardware", "worker_config.gen", "worker_config.gen.tensor_parallel_size"]) {
      for (const value of ["0", "[a]", "x", "null"]) {
        const [loaded] = load(trtllmConfig(GSM8K), { env, set: [`${key}=${value}`] });
        const { plan, errors } = loaded.case
          ? planCase(loaded.case, { supportsSegment: true })
          : { ...loaded, plan: 0 };
        expect(Boolean(plan), `${key}=${value}`).toBe(errors.length === 0);
      }
    }
  });
});

test.for([
  ["gsm8k", 0.9454, 1319, 0.913375],
  ["gpqa_diamond_local", 65, 198, 0.567343],
  ["cnn_dailymail", 0.3, 512, 0.280105],
] as const)("the hypothesis test's limit for %s", ([task, expected, samples, limit]) => {
  const datasets = [{ dataset_name: task, expected_value: expected }];
  const config = { metadata: { accuracy: { datasets } }, accuracy: { enable_accuracy_test: true, tasks: task } };
  const [threshold] = caseOf(trtllmConfig(config)).thresholds;
  const result = { point: { task, filter: "flexible-extract" }, metrics: { accuracy: 0.5, samples } };
  expect(checkThreshold(threshold, [result])[0].limit).toBeCloseTo(limit, 5);
});

test("a threshold is on the scale of its score, and one that passes every score is refused", () => {
  const config = (expected_value, threshold_type, threshold) =>
    trtllmConfig(GSM8K, {
      metadata: { accuracy: { datasets: [{ name: "gsm8k", expected_value, threshold_type, threshold }] } },
    });
  const result = { point: { task: "gsm8k", filter: "flexible-extract" }, metrics: { accuracy: 0.5 } };
  const limit = (...dataset) => checkThreshold(caseOf(config(...dataset)).thresholds[0], [result])[0].limit;
  expect([limit(90, "absolute", 2), limit(0.9, "absolute", 0.02), limit(90, "relative", 0.1)]).toEqual([
    0.88, 0.88, 0.81,
  ]);
  for (const type of ["absolute", "relative"]) {
    expect(JSON.stringify(errorsOf(config(0.9, type, 2)))).toContain("would pass a score of 0");
  }
});

test("a draft model is sought in the models' folder, and otherwise left to the hub", () => {
  const models = folderWith({ "drafts/eagle/config.json": "{}" });
  const side = (name) => ({ speculative_config: { decoding_type: "Eagle", speculative_model: name } });
  const config = trtllmConfig({ worker_config: { ctx: side("org/eagle"), gen: side("drafts/eagle") } });
  const { prefill, decode } = jobOf(config, { env: { MODEL_DIR: models } }).roles;
  expect(prefill.args).toMatchObject(side("org/eagle"));
  expect(decode.args).toMatchObject(side(`${models}/drafts/eagle`));
});

test("the earliest configs' accuracy keys reach lm_eval", () => {
  const accuracy = { enable_accuracy_test: true, tasks: "gsm8k", num_concurrent: 512, tokenized_requests: false };
  const [evaluation] = jobOf(trtllmConfig({ accuracy }), { env }).workloads.accuracy;
  expect(evaluation).toMatchObject({ lm_eval_args: { model_args: "num_concurrent=512,tokenized_requests=false" } });
});

test("a task's file gets the models' folder", () => {
  const accuracy = {
    enable_accuracy_test: true,
    tasks: { local: { extra_kwargs: { custom_config: "/t/local.yaml" } } },
  };
  const { steps } = planned({ accuracy }, { env: { ...env, LLM_MODELS_ROOT: "/root-of-models" } });
  const step = Object.values(steps).find(({ line }) => line.includes("lm_eval"));
  expect(step.before).toContain('content//LLM_MODELS_ROOT/"$LLM_MODELS_ROOT"');
  expect(step.env.LLM_MODELS_ROOT).toBe("/root-of-models");
});

test("the site names a successor's model that is not in the models' folder", () => {
  const config = trtllmConfig({ benchmark: { rules: "perf_sanity" } });
  const site = { model_paths: { tiny: "/elsewhere/tiny" } };
  const pathWith = (MODEL_DIR) => jobOf(config, { env: { MODEL_DIR }, site }).model.path;
  const models = folderWith({ "Tiny-FP4/config.json": "{}" });
  expect([pathWith(models), pathWith(`${models}/none`)]).toEqual([`${models}/Tiny-FP4`, "/elsewhere/tiny"]);
});

test("a wrapper adds limits to an unchanged file", () => {
  const wrapper = "extends: old.yaml\nthresholds: [{metric: ttft_ms.p50, max: 5}]\ntest: {tags: [nightly]}\n";
  const { thresholds, source } = caseOf(wrapper, { files: { "old.yaml": trtllmConfig(GSM8K) } });
  expect(source.dialect).toBe("trtllm");
  expect(thresholds.map(({ metric }) => metric)).toEqual(["accuracy", "ttft_ms.p50"]);
});
