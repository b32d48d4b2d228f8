import { parse } from "node:path/posix";
import { type Text, text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { type Draft, inOutput, tagged } from "./draft.ts";
import { type Flags, flagWords } from "./flags.ts";
import { ensurePython, hasModules } from "./python.ts";

type SaBench = Workload<"sa-bench">;

interface Run {
  suffix: string;
  concurrency: number;
  requests: number;
  rate: number | "inf";
  /** Under the output folder. A warm-up has none. */
  result?: { folder: string; file: string };
}

const WARM_UP_RATE = 250;
const SCRIPTS = { inCheckout: "src/srtctl/benchmarks/scripts", mounted: "/srtctl-benchmarks" };
const PROGRAM = "sa-bench/benchmark_serving.py";
const DEPENDENCIES = ensurePython({
  name: "sa-bench",
  packages: ["aiohttp", "numpy", "pandas", "datasets", "Pillow", "tqdm", "transformers", "huggingface_hub", "jinja2"],
  presentIf: hasModules("aiohttp", "numpy", "pandas", "datasets", "PIL", "tqdm", "transformers", "huggingface_hub"),
});

export function planSaBench(bench: SaBench, draft: Draft, mostRequests = Infinity): void {
  const { srtctlRoot, backend, container } = draft.context;
  const bareSimulator = backend === "simulator" && !container;
  const start =
    srtctlRoot === undefined || bareSimulator || bench.client === "builtin"
      ? builtInClient(bench, draft, bareSimulator)
      : realClient(bench, draft, srtctlRoot);
  const slowDown = slowDownWords(bench, draft);
  const isRandom = bench.dataset_name === "random";
  if (isRandom && bench.dataset_path) draft.warn("dataset_path", "has no effect without dataset_name: custom");
  const folder = isRandom
    ? `sa-bench_isl_${bench.isl}_osl_${bench.osl}`
    : `sa-bench_custom_${parse(bench.dataset_path ?? "").name.replace(/[^\w.-]/g, "_")}`;

  for (const [concurrency, tag] of tagged(bench.concurrencies)) {
    const warmUps = concurrency * bench.num_warmup_mult;
    const rate = bench.warmup_req_rate ?? WARM_UP_RATE;
    if (warmUps > 0) start({ suffix: `warmup_c${tag}`, concurrency, requests: warmUps, rate }, []);

    const requests = Math.min(concurrency * bench.num_prompts_mult, mostRequests);
    const result = { folder, file: resultFileName(tag, draft) };
    draft.expect({
      label: `sa-bench at concurrency ${concurrency}`,
      step: start({ suffix: `c${tag}`, concurrency, requests, rate: bench.req_rate, result }, slowDown),
      files: [`${folder}/${result.file}`],
      point: { concurrency },
      requests,
      ...(isRandom && { minOutputLength: Math.max(1, Math.floor((bench.osl ?? 0) * bench.random_range_ratio)) }),
    });
  }
}

/** Adds one run's step, and gives its name. */
type Client = (run: Run, furtherWords: Text[]) => string;

function realClient(bench: SaBench, draft: Draft, srtctlRoot: string): Client {
  const scripts = `${srtctlRoot}/${SCRIPTS.inCheckout}`;
  const program: Text = { ref: "mounted", outside: `${scripts}/${PROGRAM}`, inside: `${SCRIPTS.mounted}/${PROGRAM}` };
  draft.requireFile(`${scripts}/${PROGRAM}`, "type");
  return (run, furtherWords) => {
    const flags = flagWords({
      ...commonFlags(bench, run, draft),
      backend: "dynamo",
      endpoint: "/v1/completions",
      tokenizer: draft.tokenizer(bench.tokenizer),
      "tokenizer-mode": bench.tokenizer_mode,
      "custom-tokenizer": bench.custom_tokenizer,
      "use-chat-template": bench.use_chat_template ?? true,
      "trust-remote-code": true,
      "dataset-name": bench.dataset_name,
      "dataset-path": bench.dataset_path,
      "random-num-workers":
        bench.dataset_name === "random" && (bench.env?.RANDOM_NUM_WORKERS ?? draft.context.env.RANDOM_NUM_WORKERS ?? 0),
      "ignore-eos": true,
      "percentile-metrics": "ttft,tpot,itl,e2el",
      "disable-tqdm": true,
      "save-result": run.result !== undefined,
    });
    return draft.tool(run.suffix, ["python3", "-u", program, ...flags, ...furtherWords], {
      prelude: [DEPENDENCIES, ...(run.result ? [text`mkdir -p "$DISAGG_OUTPUT/${run.result.folder}"`] : [])],
      mounts: [{ source: scripts, target: SCRIPTS.mounted }],
    });
  };
}

function builtInClient(bench: SaBench, draft: Draft, bareSimulator: boolean): Client {
  const chosen = bench.client === "builtin" ? "benchmark.client asks for it" : undefined;
  const reason = chosen ?? (bareSimulator ? "the simulator has no tokenizer" : "the site sets no srtctl_root");
  if (!bench.rehearsal) draft.note(`The built-in client stands in for sa-bench: ${reason}.`);
  const remedy = `the built-in client runs because ${reason}`;
  if (bench.dataset_name === "custom")
    draft.error("dataset_name", `a custom dataset needs the real sa-bench, but ${remedy}`);
  for (const key of ["tokenizer", "custom_tokenizer", "tokenizer_mode", "use_chat_template"] as const) {
    if (bench[key]) draft.warn(key, `has no effect: ${remedy}, and it uses no tokenizer or chat template`);
  }
  let runs = 0;
  return (run, furtherWords) => {
    const flags = flagWords({
      ...commonFlags(bench, run, draft),
      // Only these are known to take token IDs: the routers' completion API wants text.
      "prompt-format": ["dynamo", "simulator", "vllm"].includes(draft.context.frontend) ? "ids" : "words",
      // No two runs share a prompt, so that none finds another's in a prefix cache.
      seed: runs++,
    });
    return draft.agent(run.suffix, "client", [...flags, ...furtherWords]);
  };
}

function commonFlags(bench: SaBench, run: Run, { context, endpoint }: Draft): Flags {
  return {
    model: context.servedName,
    host: endpoint.host,
    port: endpoint.port,
    "num-prompts": run.requests,
    "max-concurrency": run.concurrency,
    "request-rate": run.rate,
    ...(bench.dataset_name === "random" && {
      "random-input-len": bench.isl,
      "random-output-len": bench.osl,
      "random-range-ratio": bench.random_range_ratio,
    }),
    "reuse-http-connections": bench.reuse_http_connections,
    "result-dir": run.result && inOutput(run.result.folder),
    "result-filename": run.result?.file,
  };
}

/** The client makes these calls itself, since they are timed from its first measured request. */
function slowDownWords(bench: SaBench, draft: Draft): Text[] {
  const { slow_down_sleep_time: sleep, slow_down_wait_time: wait } = bench;
  if (sleep === undefined && wait === undefined) return [];
  const decoders = draft.context.workers.filter((worker) => worker.role === "decode");
  if (sleep && wait && draft.context.frontend === "sglang" && decoders.length > 0) {
    return [
      ...decoders.flatMap(({ host, port }) => ["--slow-down-server", text`http://${host}:${port}`]),
      ...flagWords({ "slow-down-sleep-time": sleep, "slow-down-wait-time": wait }),
    ];
  }
  draft.warn(
    sleep === undefined ? "slow_down_wait_time" : "slow_down_sleep_time",
    "has no effect: slowing down needs both slow_down times above 0, and decode workers behind the SGLang router",
  );
  return [];
}

function resultFileName(tag: string, { context }: Draft): string {
  const { prefill, decode, agg } = context.gpus;
  const split = prefill + decode > 0 ? `_ctx_${prefill}_gen_${decode}` : "";
  return `results_concurrency_${tag}_gpus_${prefill + decode + agg}${split}.json`;
}
