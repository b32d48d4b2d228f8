import { type Text, text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { ensureAiperf } from "./aiperf-command.ts";
import { checkResults } from "./custom.ts";
import { type Draft, inOutput, tagged } from "./draft.ts";
import { type Flags, flagWords } from "./flags.ts";
import { TOOLS_FOLDER } from "./python.ts";

type Bench = Workload<"trtllm-client">;

interface Run {
  suffix: string;
  concurrency: number;
  requests: number;
  /** Under the output folder. */
  folder: string;
}

const OWN_CLIENT = ["python3", "-m", "tensorrt_llm.serve.scripts.benchmark_serving"];
const SA_BENCH_REPOSITORY = "https://github.com/kedarpotdar-nv/bench_serving.git";
const SECONDS_PER_AIPERF_ROUND = 1200;

/** Copies each decode worker's iteration lines that no earlier run has taken. $1 is the output folder, $2 the run's. */
const SAVE_ITERATIONS = `cd "$1" || exit
for log in *_decode_w*.out; do
  name=iterations_\${log##*_}
  taken=$(cat concurrency_*/"$name" 2>/dev/null | wc -l)
  grep -a prev_device_step_time "$log" | tail -n "+$((taken + 1))" >"$2/new" && mv "$2/new" "$2/$name"
done`;

/** The three clients of TensorRT-LLM's disaggregated benchmark, with its flags and its folders. */
export function planTrtllmClient(bench: Bench, draft: Draft): void {
  check(bench, draft);
  if (bench.warmup_requests > 0) {
    const flags = { ...randomPrompts(100, 10), "random-ids": true, "num-prompts": bench.warmup_requests };
    ownClient(bench, draft, "warmup", { ...flags, "non-streaming": true });
  }
  let lastStep = "";
  for (const [concurrency, tag] of tagged(bench.concurrencies)) {
    const requests = concurrency * bench.num_prompts_mult;
    const run = { suffix: `c${tag}`, concurrency, requests, folder: `concurrency_${tag}` };
    const step = CLIENTS[bench.tool](bench, draft, run);
    const isAiperf = bench.tool === "aiperf";
    const isRandom = bench.tool === "sa-bench" || !bench.dataset_path;
    draft.expect({
      label: `${bench.tool === "trtllm" ? "TensorRT-LLM's client" : bench.tool} at concurrency ${concurrency}`,
      step,
      files: [`${run.folder}/${isAiperf ? "profile_export_aiperf.json" : "result.json"}`],
      point: { concurrency },
      // aiperf also stops when its time is up.
      ...(!isAiperf && { requests }),
      ...(isRandom && { minOutputLength: Math.max(1, Math.floor(bench.osl * (lengthRatio(bench) ?? 1))) }),
    });
    draft.say(`${run.suffix}_done`, `Benchmark with concurrency ${concurrency} done`);
    if (bench.step_times) expectStepTimes(draft, run, step);
    lastStep = step;
  }
  expectPatterns(bench, draft, lastStep);
}

function check(bench: Bench, draft: Draft): void {
  const { tool } = bench;
  if (tool === "aiperf" && !bench.dataset_path) draft.error("dataset_path", "aiperf needs a trace to replay");
  const read = { dataset_path: tool !== "sa-bench", package: tool === "sa-bench", aiperf_package: tool === "aiperf" };
  for (const key of Object.keys(read) as (keyof typeof read)[]) {
    if (bench[key] && !read[key]) draft.warn(key, `has no effect with tool: ${tool}`);
  }
  if (bench.results?.length && !bench.patterns?.length) draft.warn("results", "has no effect without patterns");
  checkResults(bench, draft);
}

const CLIENTS: Record<Bench["tool"], (bench: Bench, draft: Draft, run: Run) => string> = {
  trtllm(bench, draft, run) {
    const prompts = bench.dataset_path
      ? { "dataset-name": "trtllm_custom", "dataset-path": bench.dataset_path }
      : { ...randomPrompts(bench.isl, bench.osl), "random-ids": true };
    const flags = { backend: "openai", ...prompts, "no-test-input": true, ...measured(run) };
    return ownClient(bench, draft, run.suffix, flags, [makeFolder(run)]);
  },

  "sa-bench"(bench, draft, run) {
    const flags = flagWords({
      ...target(bench, draft),
      ...randomPrompts(bench.isl, bench.osl),
      "random-range-ratio": lengthRatio(bench),
      "use-chat-template": true,
      ...measured(run),
    });
    const checkout = bench.package ?? inOutput(`${TOOLS_FOLDER}/bench_serving`);
    if (!bench.package) draft.note(`sa-bench is cloned in the job, from the tip of ${SA_BENCH_REPOSITORY}.`);
    const prelude = [...(bench.package ? [] : [CLONE_SA_BENCH]), makeFolder(run)];
    return draft.tool(run.suffix, ["python3", text`${checkout}/benchmark_serving.py`, ...flags], { prelude });
  },

  aiperf(bench, draft, run) {
    const flags = flagWords({
      model: draft.context.servedName,
      tokenizer: draft.tokenizer(bench.tokenizer),
      "tokenizer-trust-remote-code": true,
      url: draft.url,
      streaming: true,
      ui: "simple",
      "no-gpu-telemetry": true,
      "input-file": bench.dataset_path,
      "custom-dataset-type": "mooncake_trace",
      "artifact-dir": inOutput(run.folder),
      concurrency: run.concurrency,
      "concurrency-ramp-duration": 60,
      "request-count": run.requests,
      "benchmark-duration": bench.num_prompts_mult * SECONDS_PER_AIPERF_ROUND,
      "benchmark-grace-period": 60,
      "request-timeout-seconds": SECONDS_PER_AIPERF_ROUND,
      "workers-max": 200,
      "record-processors": 8,
      "profile-export-level": "records",
      "extra-inputs": "ignore_eos:true",
    });
    return draft.tool(run.suffix, ["aiperf", "profile", ...flags], { prelude: [ensureAiperf(bench.aiperf_package)] });
  },
};

const CLONE_SA_BENCH = `checkout="$DISAGG_OUTPUT/${TOOLS_FOLDER}/bench_serving"
  [ -d "$checkout" ] || git clone --quiet --depth 1 ${SA_BENCH_REPOSITORY} "$checkout"
  echo "sa-bench is at $(git -C "$checkout" rev-parse HEAD)"`;

/** The ratio means something else to TensorRT-LLM's own client, which therefore keeps its lengths fixed. */
function lengthRatio(bench: Bench): number | undefined {
  return bench.tool === "sa-bench" ? bench.random_range_ratio : undefined;
}

function ownClient(bench: Bench, draft: Draft, suffix: string, flags: Flags, prelude: Text[] = []): string {
  const argv = [...OWN_CLIENT, ...flagWords({ ...target(bench, draft), ...flags })];
  return draft.tool(suffix, argv, { prelude: [...(draft.context.engineInstall ?? []), ...prelude] });
}

function target(bench: Bench, draft: Draft): Flags {
  return {
    model: draft.context.servedName,
    tokenizer: draft.tokenizer(bench.tokenizer),
    "trust-remote-code": true,
    ...draft.endpoint,
    "ignore-eos": true,
  };
}

function randomPrompts(isl: number, osl: number): Flags {
  return { "dataset-name": "random", "random-input-len": isl, "random-output-len": osl };
}

function measured({ concurrency, requests, folder }: Run): Flags {
  return {
    "num-prompts": requests,
    "max-concurrency": concurrency,
    "save-result": true,
    "result-dir": inOutput(folder),
    "result-filename": "result.json",
    "percentile-metrics": "ttft,tpot,itl,e2el",
  };
}

function makeFolder({ folder }: Run): string {
  return `mkdir -p "$DISAGG_OUTPUT/${folder}"`;
}

function expectStepTimes(draft: Draft, { suffix, concurrency, folder }: Run, step: string): void {
  draft.chore(`${suffix}_iterations`, ["bash", "-c", SAVE_ITERATIONS, "-", inOutput(""), folder]);
  draft.expect({
    label: `the decode workers' step time at concurrency ${concurrency}`,
    step,
    files: [`${folder}/iterations_w*.out`],
    point: { concurrency },
    sign: { metric: "step_time_ms.mean" },
  });
}

function expectPatterns({ patterns = [], results = [] }: Bench, draft: Draft, step: string): void {
  if (patterns.length === 0) return;
  const files = results.length > 0 ? results : [draft.log];
  draft.expect({ label: "the config's own metrics", step, files, point: {}, patterns, onlyPatterns: true });
}
