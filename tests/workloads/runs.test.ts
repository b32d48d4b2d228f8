import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { generateQuestions } from "../../harness/agents/evaluator/questions.ts";
import { scaleDown } from "../../harness/workloads/index.ts";
import { flags, HOST, QUICK, simulate, simulateFleet, tempFolder } from "../agents/processes.ts";
import { describeWith, serviceEnv, TOKENIZER_DIR } from "../support/services.ts";
import { against, planOf, runPlan, workloadsOf } from "./planned.ts";

const LOAD = { isl: 32, osl: 8, concurrencies: [2], num_prompts_mult: 3 };
const SCORED = workloadsOf({ type: "sa-bench", ...LOAD }, { type: "gsm8k", num_examples: 10 });
const OFFLINE = { HF_HUB_OFFLINE: "1", HF_DATASETS_OFFLINE: "1" };
const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

describe("with our own programs", () => {
  it("measures the load and then accuracy", async () => {
    expect(await runPlan(planOf(SCORED, against(await simulateFleet())))).toMatchObject([
      [{ point: { concurrency: 2 }, metrics: { completed: 6 } }],
      [{ point: { task: "gsm8k" }, metrics: { accuracy: 1 } }],
    ]);
  });

  it("rehearses under the workloads' own labels", async () => {
    const workloads = workloadsOf({ type: "aiperf", isl: 8192, osl: 1024, concurrencies: [4096] }, { type: "gpqa" });
    expect(await runPlan(planOf(scaleDown(workloads), against(await simulateFleet())))).toMatchObject([
      [{ point: { concurrency: 4096 }, metrics: { completed: 32 } }],
      [{ point: { task: "gpqa" } }],
    ]);
  });
});

it.each([
  [{}, {}, "--request-count 12"],
  [{ timestamp: 0 }, {}, ""],
  [{ timestamp: 0 }, { "no-fixed-schedule": true }, "--request-count 12"],
])("replays the whole of a trace of %j under %j", async (row, aiperf_args, added) => {
  const trace_file = join(tempFolder(), "trace.jsonl");
  writeFileSync(trace_file, jsonLines(Array(12).fill({ input_length: 8, ...row })));
  const { steps } = planOf({ type: "trace-replay", trace_file, concurrencies: [2], aiperf_args });
  const [shell, ...words] = steps[1].wrapper;
  expect((await execa(shell, [...words, "echo"])).stdout).toBe(added);
});

describeWith(["aiperf", "tokenizer"], "with the real aiperf", () => {
  it("leaves the export that is expected", async () => {
    const context = against(await simulateFleet(), { tokenizer: TOKENIZER_DIR });
    const results = await runPlan(planOf({ type: "aiperf", ...LOAD }, context), serviceEnv(["aiperf"]));
    expect(results).toMatchObject([[{ point: { concurrency: 2 }, metrics: { completed: 6, output_tokens: 48 } }]]);
  });
});

describeWith(["lm-eval"], "with the real lm_eval", () => {
  it("scores a task of the config's own", async () => {
    const folder = tempFolder();
    const rows = generateQuestions(6).map(({ question, answer }) => ({ question, answer: answer.split("#### ")[1] }));
    writeFileSync(join(folder, "sums.jsonl"), jsonLines(rows));
    mkdirSync(join(folder, "tasks"));
    const task = {
      task: "sums",
      dataset_path: "json",
      dataset_kwargs: { data_files: { test: join(folder, "sums.jsonl") } },
      test_split: "test",
      output_type: "generate_until",
      doc_to_text: "Question: {{question}}",
      doc_to_target: "answer",
      filter_list: [
        { name: "last", filter: [{ function: "regex", regex_pattern: "#### (\\d+)" }, { function: "take_first" }] },
      ],
      metric_list: [{ metric: "exact_match", aggregation: "mean", higher_is_better: true }],
    };
    writeFileSync(join(folder, "tasks", "sums.yaml"), JSON.stringify(task));
    const evaluation = {
      type: "lm-eval",
      tasks: ["sums"],
      include_path: join(folder, "tasks"),
      num_examples: 4,
      max_tokens: 64,
      lm_eval_args: { model_args: { max_retries: 1 } },
    };
    const plan = planOf(evaluation, against(await simulateFleet({ decode: { kv_corruption: 0.5 } })));
    const results = await runPlan(plan, { ...serviceEnv(["lm-eval"]), ...OFFLINE, HF_HOME: join(folder, "cache") });
    expect(results).toMatchObject([[{ point: { task: "sums" }, metrics: { accuracy: 0.5 } }]]);
  });
});

describeWith(["sglang-router"], "behind the real SGLang router", () => {
  const layouts = {
    aggregated: async () => ["--worker-urls", (await simulate("agg", QUICK)).url],
    disaggregated: async () => {
      const [prefill, decode] = await Promise.all([simulate("prefill", QUICK), simulate("decode", QUICK)]);
      return ["--pd-disaggregation", "--prefill", prefill.url, String(prefill.port), "--decode", decode.url];
    },
  };

  it.each(Object.keys(layouts))("%s simulator workers serve the client and the evaluator", async (layout) => {
    const port = await freePort();
    const listeners = { host: HOST, port, "prometheus-host": HOST, "prometheus-port": await freePort() };
    const args = ["-m", "sglang_router.launch_router", ...flags(listeners), ...(await layouts[layout]())];
    const router = execa("python3", args, { env: { ...serviceEnv(["sglang-router"]), ...OFFLINE }, reject: false });
    onTestFinished(() => void router.kill("SIGKILL"));
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: '{"model":"sim","prompt":"a"}',
    };
    const status = async () => (await fetch(`http://${HOST}:${port}/v1/completions`, request)).status;
    await expect.poll(status, { timeout: 60_000, interval: 200 }).toBe(200);

    const results = await runPlan(planOf(SCORED, against({ port }, { frontend: "sglang" })));
    expect(results).toMatchObject([[{ metrics: { completed: 6 } }], [{ metrics: { accuracy: 1 } }]]);
  });
});
