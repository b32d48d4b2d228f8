import type { Text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { type Draft, inOutput, tagged } from "./draft.ts";
import { type Flags, flagWords } from "./flags.ts";

type SglangEvaluation = Workload<"gsm8k" | "mmlu" | "gpqa" | "longbenchv2">;

const GSM8K_MAX_TOKENS = 16384;
// After either line the evaluator scores the question as wrong and carries on, which would pass for a low accuracy.
const GAVE_UP = "All retry attempts exhausted for request";
const REFUSED = "Bad Request Error";
/** These evaluations have their data's URL built in, and read it with pandas. */
const WITH_LOCAL_CSV = [
  "import pandas, runpy, sys",
  "path, read, reads = sys.argv.pop(1), pandas.read_csv, []",
  "pandas.read_csv = lambda *_, **options: reads.append(path) or read(path, **options)",
  "runpy.run_module('sglang.test.run_eval', run_name='__main__')",
  "reads or sys.exit('dataset_path was not used: this SGLang fetches its data in another way')",
].join("; ");

export function planSglangBench(bench: Workload<"sglang-bench">, draft: Draft): void {
  warnWithoutSglang(bench, draft);
  const { context, endpoint } = draft;
  for (const [concurrency, tag] of tagged(bench.concurrencies)) {
    const file = `sglang-bench_concurrency_${tag}.jsonl`;
    const flags = flagWords({
      backend: "sglang-oai",
      model: context.servedName,
      tokenizer: draft.tokenizer(bench.tokenizer),
      host: endpoint.host,
      port: endpoint.port,
      "dataset-name": "random",
      "dataset-path": bench.dataset_path,
      "max-concurrency": concurrency,
      "num-prompts": bench.num_requests,
      "random-input-len": bench.isl,
      "random-output-len": bench.osl,
      "random-range-ratio": bench.random_range_ratio,
      "request-rate": bench.req_rate,
      "warmup-requests": 0,
      "output-file": inOutput(file),
    });
    draft.expect({
      label: `sglang-bench at concurrency ${concurrency}`,
      step: draft.tool(`c${tag}`, ["python3", "-m", "sglang.bench_serving", ...flags]),
      files: [file],
      point: { concurrency },
      requests: bench.num_requests,
      minOutputLength: Math.max(1, Math.floor(bench.osl * bench.random_range_ratio)),
    });
  }
}

/** The score is read from the log: the JSON goes to the container's /tmp, and its `score` is only the last repeat's. */
export function planSglangEvaluation(evaluation: SglangEvaluation, draft: Draft): void {
  warnWithoutSglang(evaluation, draft);
  const { type, dataset_path } = evaluation;
  const task = sglangTask(type);
  const program: Text[] =
    dataset_path !== undefined && (type === "mmlu" || type === "gpqa")
      ? ["python3", "-c", WITH_LOCAL_CSV, dataset_path]
      : ["python3", "-m", "sglang.test.run_eval"];
  const flags = flagWords({
    "base-url": draft.url,
    model: draft.context.servedName,
    "eval-name": task,
    "num-examples": evaluation.num_examples,
    "max-tokens": evaluation.max_tokens ?? GSM8K_MAX_TOKENS,
    "num-threads": evaluation.num_threads,
    temperature: evaluation.temperature,
    "top-p": evaluation.top_p,
    "top-k": evaluation.top_k,
    ...ownFlags(evaluation),
  });
  // LongBench's prompts are expected to outgrow the context now and then.
  const fatalPatterns = type === "longbenchv2" ? [GAVE_UP] : [GAVE_UP, REFUSED];
  const step = draft.tool("", [...program, ...flags], { env: { OPENAI_API_KEY: "EMPTY" }, fatalPatterns });
  draft.expect({ label: type, step, files: [draft.log], point: { task } });
}

export function sglangTask(type: SglangEvaluation["type"]): string {
  return type === "longbenchv2" ? "longbench_v2" : type;
}

function ownFlags(evaluation: SglangEvaluation): Flags {
  switch (evaluation.type) {
    case "gsm8k":
      return {
        "num-shots": evaluation.num_shots,
        repeat: evaluation.repeat > 1 && evaluation.repeat,
        "gsm8k-data-path": evaluation.dataset_path,
      };
    case "longbenchv2":
      return {
        "max-context-length": evaluation.max_context_length,
        categories: evaluation.categories?.join(",") || undefined,
        "dataset-path": evaluation.dataset_path,
      };
    default:
      return { repeat: evaluation.repeat };
  }
}

function warnWithoutSglang(workload: SglangEvaluation | Workload<"sglang-bench">, draft: Draft): void {
  if (draft.context.backend === "sglang" || workload.container_image !== undefined) return;
  draft.warn("type", `${workload.type} needs SGLang in the client's image: if it has none, set container_image`);
}
