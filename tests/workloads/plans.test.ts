import { describe, expect, it } from "vitest";
import { isFabricType } from "../../harness/model/fabric.ts";
import { WORKLOAD_KEYS } from "../../harness/model/workload.ts";
import { buildWorkload, scaleDown } from "../../harness/workloads/index.ts";
import { lineOf, planOf, shown, workloadsOf } from "./planned.ts";

const SA_BENCH = { type: "sa-bench", isl: 100, osl: 50, concurrencies: [4, 16] };
const AIPERF = { ...SA_BENCH, type: "aiperf", concurrencies: [4] };
const ANY = { ...SA_BENCH, command: "true", trace_file: "/t.jsonl" };
const MEASURING = Object.keys(WORKLOAD_KEYS).filter((type) => type !== "manual" && !isFabricType(type));
const keysOf = (problems) => problems.map((problem) => problem.key);

describe("options", () => {
  it("names every missing key, and every key that the type does not read", () => {
    const { errors, warnings } = buildWorkload("sa-bench", { concurrencies: [], num_shots: 3 }, "benchmark");
    expect(keysOf(errors)).toEqual(["benchmark.concurrencies", "benchmark.isl", "benchmark.osl"]);
    expect(keysOf(warnings)).toEqual(["benchmark.num_shots"]);
  });
});

describe.each(MEASURING)("%s", (type) => {
  const workloads = workloadsOf({ ...ANY, type }, { type: "gsm8k" }, { type: "gsm8k" });

  it("expects results, from steps with names of their own", () => {
    const { steps, expects, errors } = planOf(workloads, { frontend: "sglang" });
    const names = steps.map((step) => step.name);
    expect(errors).toEqual([]);
    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(name).toMatch(/^\w+$/);
    expect(expects[0].step).toMatch(/^benchmark/);
    expect(names).toEqual(expect.arrayContaining(expects.map((each) => each.step)));
    expect(new Set(expects.map((each) => each.files[0])).size).toBe(expects.length);
  });

  it("is rehearsed with our own programs alone", () => {
    const plan = planOf(scaleDown(workloads), { backend: "simulator", frontend: "simulator", container: undefined });
    expect([...plan.errors, ...plan.warnings, ...plan.prerequisites]).toEqual([]);
    for (const step of plan.steps) expect(lineOf(step)).toMatch(/^nodejs (client|evaluator.mjs.* --generate)/);
    for (const { requests } of plan.expects) expect(requests).toBeLessThanOrEqual(40);
  });

  it("runs without a server only if it is custom", () => {
    expect(keysOf(planOf({ ...ANY, type }, { endpoint: undefined }).errors)).toEqual(
      type === "custom" ? [] : ["benchmark.type"],
    );
  });
});

describe("sa-bench", () => {
  it("warms up and measures each concurrency with the checkout's client", () => {
    const { steps, expects, prerequisites } = planOf(SA_BENCH);
    expect(steps.slice(0, 4).map((step) => lineOf(step).match(/--num-prompts (\d+)/)[1])).toEqual([
      "8",
      "40",
      "32",
      "160",
    ]);
    expect(steps[0].container.mounts.map((mount) => mount.target)).toEqual(["/model", "/srtctl-benchmarks"]);
    expect(prerequisites[0].path).toBe("/srtctl/src/srtctl/benchmarks/scripts/sa-bench/benchmark_serving.py");
    expect(expects[1]).toMatchObject({
      files: ["sa-bench_isl_100_osl_50/results_concurrency_16_gpus_12_ctx_4_gen_8.json"],
      point: { concurrency: 16 },
      requests: 160,
      minOutputLength: 40,
    });
  });

  it("says that the built-in client stands in, and what it cannot honour", () => {
    const options = {
      custom_tokenizer: "a.B",
      use_chat_template: true,
      dataset_name: "custom",
      dataset_path: "/d.jsonl",
    };
    const plan = planOf({ ...SA_BENCH, ...options }, { srtctlRoot: undefined, nodeImage: "node.sqsh" });
    expect(plan.notes).toEqual([expect.stringContaining("no srtctl_root")]);
    expect(plan.steps[0]).toMatchObject({ container: { image: "node.sqsh" } });
    expect(keysOf(plan.errors)).toEqual(["benchmark.dataset_name"]);
    expect(keysOf(plan.warnings)).toEqual(["benchmark.custom_tokenizer", "benchmark.use_chat_template"]);
  });

  it("slows down decode workers in measured runs, behind the SGLang router only", () => {
    const bench = { ...SA_BENCH, slow_down_sleep_time: 1, slow_down_wait_time: 30 };
    const [warmUp, measured] = planOf(bench, { frontend: "sglang" }).steps.map(lineOf);
    expect(warmUp).not.toContain("slow-down");
    expect(measured).toContain("--slow-down-server http://d0:7501 --slow-down-server http://d1:7502");
    expect(keysOf(planOf(bench).warnings)).toEqual(["benchmark.slow_down_sleep_time"]);
  });

  it("keeps both results of a repeated concurrency", () => {
    const { expects } = planOf({ ...SA_BENCH, concurrencies: [4, 4] });
    expect(expects.map(({ point }) => point.concurrency)).toEqual([4, 4]);
    expect(new Set(expects.flatMap(({ step, files }) => [step, ...files])).size).toBe(4);
  });
});

describe("aiperf_args", () => {
  it("add to ignore_eos, and take back what can no longer be expected", () => {
    const aiperf_args = {
      "benchmark-duration": { $number: "60.0" },
      "extra-inputs": ["a:1"],
      "api-key": { $secret: "K" },
    };
    const { steps, expects } = planOf({ ...AIPERF, aiperf_args });
    expect(lineOf(steps[0])).toContain("--extra-inputs ignore_eos:true a:1");
    expect(lineOf(steps[0])).toContain("--benchmark-duration 60.0");
    expect(lineOf(steps[0])).not.toContain("--request-count");
    expect(steps[0].argv).toContainEqual({ ref: "secret", name: "K" });
    expect([expects[0].requests, expects[0].minOutputLength]).toEqual([undefined, 50]);
  });

  it("carry a secret inside a map as a reference", () => {
    const { steps } = planOf({ ...AIPERF, aiperf_args: { "extra-inputs": { api_key: { $secret: "K" } } } });
    expect(lineOf(steps[0])).toContain('--extra-inputs ignore_eos:true {"api_key": "secret"}');
  });

  it("replace ours also when spelt with underscores", () => {
    const line = lineOf(planOf({ ...AIPERF, aiperf_args: { random_seed: 7, gpu_telemetry: true } }).steps[0]);
    expect(line.match(/--random.seed \d+|--(no-)?gpu.telemetry/g)).toEqual(["--random-seed 7", "--gpu-telemetry"]);
  });

  it("may not move or mislabel the results", () => {
    const { errors } = planOf({ ...AIPERF, aiperf_args: { "artifact-dir": "/x", concurrency: 9 } });
    expect(keysOf(errors)).toEqual(["benchmark.aiperf_args.artifact-dir", "benchmark.aiperf_args.concurrency"]);
  });
});

it("lets one worker of aiperf hold every stream, unless the config sets a limit", () => {
  const limit = (more) =>
    planOf({ ...AIPERF, concurrencies: [4096], ...more }).steps[0].env.AIPERF_HTTP_CONNECTION_LIMIT;
  expect([limit({}), limit({ env: { AIPERF_HTTP_CONNECTION_LIMIT: "9" } })]).toEqual(["65000", "9"]);
});

it("warns of the offline setting under which aiperf cannot load the model's tokenizer", () => {
  const context = { env: { HF_HUB_OFFLINE: "1" } };
  expect(planOf(AIPERF, context).warnings[0].message).toContain("HF_HUB_OFFLINE");
  expect(planOf({ ...AIPERF, env: { HF_HUB_OFFLINE: "" } }, context).warnings).toEqual([]);
});

describe("lm_eval_args", () => {
  const wordAfter = (name, lm_eval_args) => {
    const { argv } = planOf({ type: "lm-eval", max_tokens: 64, lm_eval_args }).steps[0];
    return shown(argv[argv.indexOf(name) + 1]);
  };

  it("add pairs to our pairs", () => {
    expect(wordAfter("--model_args", { model_args: "max_retries=1" })).toMatch(/=False,max_retries=1$/);
  });

  it("merge a map with our settings into one JSON object", () => {
    const args = { model_args: { timeout: 9 }, gen_kwargs: { chat_template_kwargs: { thinking: false } } };
    expect(JSON.parse(wordAfter("--gen_kwargs", args))).toEqual({ max_gen_toks: 64, ...args.gen_kwargs });
    expect(JSON.parse(wordAfter("--model_args", args))).toEqual({
      model: "sim",
      base_url: "http://localhost:8000/v1/chat/completions",
      num_concurrent: 64,
      timeout: 9,
      tokenized_requests: false,
    });
  });
});

it("asks for a tokenizer where the job has no model", () => {
  expect(keysOf(planOf(AIPERF, { tokenizer: "" }).errors)).toEqual(["benchmark.tokenizer"]);
  expect(planOf({ ...AIPERF, tokenizer: "/t" }, { tokenizer: "" }).errors).toEqual([]);
});

describe("trtllm-client", () => {
  const bench = { ...SA_BENCH, type: "trtllm-client" };

  it.each([
    ["trtllm", ["package", "aiperf_package"]],
    ["sa-bench", ["dataset_path", "aiperf_package"]],
    ["aiperf", ["package"]],
  ])("warns of the keys that %s does not read", (tool, idle) => {
    const options = { tool, dataset_path: "/d", package: "/p", aiperf_package: "/a", results: ["a.log"] };
    expect(keysOf(planOf({ ...bench, ...options }).warnings)).toEqual(
      [...idle, "results"].map((key) => `benchmark.${key}`),
    );
  });

  it("refuses results outside the job's folder", () => {
    const options = { results: ["/logs/a.log"], patterns: [{ regex: "(?<output_throughput>\\d+)" }] };
    expect(keysOf(planOf({ ...bench, ...options }).errors)).toEqual(["benchmark.results.0"]);
  });
});

describe("a custom command", () => {
  it("is told where the servers are, beneath its own variables", () => {
    const [step] = planOf({
      type: "custom",
      command: "x",
      env: { SRT_FRONTEND_PORT: "1" },
      container_image: "evals",
    }).steps;
    expect(step.env).toMatchObject({ SRT_FRONTEND_HOST: "localhost", SRT_FRONTEND_PORT: "1", SRT_DECODE_IPS: "d0,d1" });
    expect(shown(step.env.SRT_DECODE_ENDPOINTS)).toBe("d0:7501,d1:7502");
    expect(step).toMatchObject({ argv: ["bash", "-lc", "x"], container: { image: "evals" } });
  });

  it("gets no credit for an evaluation's results", () => {
    const { expects } = planOf(workloadsOf({ type: "custom", command: "x" }, { type: "gsm8k" }));
    expect(expects[0].files).toEqual(["**/*", "!accuracy_0.out", "!accuracy_0/**"]);
  });

  it("is refused if its results could never be found", () => {
    const patterns = [{ regex: "(" }, { regex: "rate \\d+" }, { regex: "(?<output_throughput>\\d+)" }];
    const { errors } = planOf({ type: "custom", command: "x", results: ["/logs/a.json", "a.json"], patterns });
    expect(keysOf(errors)).toEqual(["benchmark.results.0", "benchmark.patterns.0", "benchmark.patterns.1"]);
  });
});

it("profiles the load, and not the evaluations after it", () => {
  const profiling = [{ startUrl: "http://p0/start", body: "{}", stopUrl: "http://p0/stop" }];
  const workloads = workloadsOf({ type: "trace-replay", trace_file: "/t", concurrencies: [2] }, { type: "mmlu" });
  expect(planOf(workloads, { profiling }).steps.map((step) => [step.name, step.nodes.length, step.fatal])).toEqual([
    ["benchmark_warmup", 1, true],
    ["benchmark_start_profile_0", 0, true],
    ["benchmark_c2", 1, true],
    ["benchmark_stop_profile_0", 0, false],
    ["accuracy_0", 1, true],
    ["benchmark_remove_tools", 0, false],
  ]);
});

it.each([
  [{ type: "gsm8k", dataset_path: "/data" }, "vllm"],
  [{ type: "mooncake-router", trace_file: "/data" }, "vllm"],
  ...["gsm8k", "mmlu", "gpqa", "longbenchv2", "sglang-bench"].map((type) => [
    { ...ANY, type, dataset_path: "/data" },
    "sglang",
  ]),
  [{ type: "aime", dataset_path: "/data", package: "/skills.whl" }, "sglang"],
])("takes local data in place of a download: %j", (workload, backend) => {
  const { steps } = planOf(workload, { backend });
  expect(steps.map(lineOf).join("\n")).toContain("/data");
  expect(JSON.stringify(steps)).not.toContain("https://");
});
