import type { Expectation } from "../model/plan.ts";
import type { Workload } from "../model/workload.ts";
import { type Draft, inOutput, tagged } from "./draft.ts";
import { type Flags, flagsFromConfig, flagWords } from "./flags.ts";
import { ensurePython, hasProgram } from "./python.ts";

type AiperfWorkload = Workload<"aiperf" | "trace-replay" | "mooncake-router" | "router">;
type Measurement = Omit<Expectation, "step" | "files">;

const TRACE_SITE = "https://raw.githubusercontent.com/kvcache-ai/Mooncake/main/FAST25-release";
const TRACES = {
  mooncake: "arxiv-trace/mooncake_trace.jsonl",
  conversation: "traces/conversation_trace.jsonl",
  synthetic: "traces/synthetic_trace.jsonl",
  toolagent: "traces/toolagent_trace.jsonl",
};
const IGNORE_EOS = { "extra-inputs": "ignore_eos:true" };
const OFFLINE_VARIABLES = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"];
const SEED = 42;
/** Without a length a warm-up under ignore_eos fills the whole context, or is refused. */
const WARM_UP_OSL = 16;
/** Given a trace with no timestamps, aiperf would send its default of ten requests and stop. */
const WHOLE_TRACE = `grep -q '"timestamp"' "$0" || set -- "$@" --request-count "$(grep -c '[^[:space:]]' "$0")"; exec "$@"`;
const SHARED_PREFIXES = 20;
const MOVES_RESULTS = /^(output-)?artifact-dir$|^profile-export-(file|prefix)$|^num-profile-runs$/;
const CHANGES_COUNT = /^(benchmark-duration|request-count|num-requests|conversation-.*|num-(conversations|sessions))$/;
const CHANGES_LENGTH = /osl|output-tokens|seq-dist|sequence-distribution|input-file|public-dataset/;

/** Synthetic prompts of fixed lengths, at each concurrency. */
export function planAiperf(bench: Workload<"aiperf">, draft: Draft): void {
  check(bench, draft);
  for (const [index, [concurrency, tag]] of tagged(bench.concurrencies).entries()) {
    const requests = concurrency * bench.num_prompts_mult;
    const warmUps = concurrency * bench.num_warmup_mult;
    const flags = {
      ...syntheticFlags(bench.isl, bench.osl, concurrency, requests, index),
      "endpoint-type": bench.endpoint_type,
      "request-rate": bench.req_rate !== "inf" && bench.req_rate,
      "warmup-request-count": warmUps > 0 && warmUps,
      // Fewer would repeat prompts, and so hit the prefix cache.
      "num-dataset-entries": requests + warmUps,
      goodput: goodputOf(bench),
    };
    const label = `aiperf at concurrency ${concurrency}`;
    measure(bench, draft, `c${tag}`, flags, {
      label,
      point: { concurrency },
      requests,
      minOutputLength: bench.osl,
    });
  }
}

export function planTraceReplay(bench: Workload<"trace-replay">, draft: Draft): void {
  check(bench, draft);
  run(bench, draft, "warmup", { ...IGNORE_EOS, concurrency: 1, "request-count": 5, osl: WARM_UP_OSL });
  for (const [concurrency, tag] of tagged(bench.concurrencies)) {
    const flags = { ...IGNORE_EOS, ...traceFlags(bench, bench.trace_file), concurrency };
    const label = `trace replay at concurrency ${concurrency}`;
    measure(bench, draft, `c${tag}`, flags, { label, point: { concurrency } });
  }
}

/** One replay of a Mooncake trace, at its own timestamps. */
export function planMooncakeRouter(bench: Workload<"mooncake-router">, draft: Draft): void {
  check(bench, draft);
  const name = bench.mooncake_workload;
  const downloaded = inOutput(`traces/${name}_trace.jsonl`);
  if (bench.trace_file === undefined) {
    draft.chore("download", [
      "curl",
      "-fsSL",
      "--retry",
      "3",
      "--create-dirs",
      "-o",
      downloaded,
      `${TRACE_SITE}/${TRACES[name]}`,
    ]);
    draft.note(`The ${name} trace is downloaded in the job; trace_file names a local copy.`);
  }
  run(bench, draft, "warmup", { concurrency: 10, "request-count": 20, osl: WARM_UP_OSL });
  const flags = { ...traceFlags(bench, bench.trace_file ?? downloaded), "fixed-schedule": true };
  measure(bench, draft, name, flags, { label: `replay of the ${name} trace`, point: {} });
}

/** The same load with a growing part of each prompt drawn from a few shared prefixes. */
export function planRouter(bench: Workload<"router">, draft: Draft): void {
  check(bench, draft);
  if (draft.context.frontend !== "sglang") {
    draft.error("type", `router measures the SGLang router, but the frontend is ${draft.context.frontend}`);
  }
  const { isl, osl, concurrency, num_requests: requests } = bench;
  for (const [index, [ratio, tag]] of tagged(bench.prefix_ratios).entries()) {
    const shared = Math.min(Math.round(isl * ratio), isl - 1);
    const flags = {
      ...syntheticFlags(isl - shared, osl, concurrency, requests, index),
      "endpoint-type": "chat",
      "num-dataset-entries": requests,
      ...(shared > 0 && { "prefix-prompt-length": shared, "num-prefix-prompts": SHARED_PREFIXES }),
    };
    const point = { concurrency, prefix_ratio: ratio };
    const label = `router at prefix ratio ${ratio}`;
    measure(bench, draft, `ratio_${tag}`, flags, {
      label,
      point,
      requests,
      minOutputLength: osl,
    });
  }
}

function syntheticFlags(isl: number, osl: number, concurrency: number, requests: number, run: number): Flags {
  return {
    isl,
    osl,
    concurrency,
    "request-count": requests,
    // Each run gets prompts that are not yet cached.
    "random-seed": SEED + run,
    ...IGNORE_EOS,
    // Tokenizing the output again gives another count than the server produced.
    "use-server-token-count": true,
  };
}

function traceFlags(bench: Workload<"trace-replay" | "mooncake-router">, file: Flags[string]): Flags {
  return {
    "input-file": file,
    "custom-dataset-type": "mooncake_trace",
    "random-seed": SEED,
    goodput: goodputOf(bench),
  };
}

function goodputOf(limits: { ttft_threshold_ms?: number; itl_threshold_ms?: number }): string | undefined {
  const { ttft_threshold_ms: ttft, itl_threshold_ms: itl } = limits;
  return (
    [ttft && `time_to_first_token:${ttft}`, itl && `inter_token_latency:${itl}`].filter(Boolean).join(" ") || undefined
  );
}

function check(bench: AiperfWorkload, draft: Draft): void {
  const tokenizer = draft.tokenizer(bench.tokenizer);
  const env = { ...draft.context.env, ...bench.env };
  const offline = OFFLINE_VARIABLES.find((name) => env[name]);
  if (offline && (typeof tokenizer !== "string" || tokenizer.startsWith("/"))) {
    draft.warn(
      "type",
      `aiperf 0.13 cannot load a tokenizer from a folder under ${offline}: set it to "" in benchmark.env`,
    );
  }
  for (const key of Object.keys(bench.aiperf_args ?? {})) {
    const name = key.replace(/^--/, "").replaceAll("_", "-");
    if (MOVES_RESULTS.test(name)) draft.error(`aiperf_args.${key}`, "would move the results from where they are read");
    if (name === "concurrency" && bench.type !== "mooncake-router") {
      draft.error(`aiperf_args.${key}`, "would mislabel the results: set the benchmark's own concurrency instead");
    }
  }
}

function measure(bench: AiperfWorkload, draft: Draft, suffix: string, flags: Flags, measurement: Measurement): void {
  const own = flagsFromConfig(bench.aiperf_args);
  const sets = (pattern: RegExp): boolean => Object.keys(own).some((name) => pattern.test(name.replaceAll("_", "-")));
  const urls = bench.aiperf_server_metrics === false ? [] : draft.context.metricsUrls;
  const isUnbounded = bench.type === "trace-replay" && !sets(CHANGES_COUNT);
  const wrapper = isUnbounded ? ["bash", "-c", WHOLE_TRACE, bench.trace_file] : undefined;
  const step = run(
    bench,
    draft,
    suffix,
    {
      ...flags,
      ...(sets(CHANGES_COUNT) && { "request-count": undefined }),
      ...(urls.length > 0 && {
        "server-metrics": { words: urls },
        "server-metrics-formats": { words: ["json", "jsonl"] },
      }),
      "no-server-metrics": bench.aiperf_server_metrics === false,
      ...own,
      // The config's inputs add to ours: without ignore_eos, output lengths mean nothing.
      "extra-inputs": { words: [flags, own].flatMap((each) => flagWords({ inputs: each["extra-inputs"] }).slice(1)) },
    },
    wrapper,
  );
  const { requests, minOutputLength, ...rest } = measurement;
  draft.expect({
    ...rest,
    step,
    files: [`${artifactsOf(bench, suffix)}/profile_export_aiperf.json`],
    ...(requests && !sets(CHANGES_COUNT) && { requests }),
    ...(minOutputLength && !sets(CHANGES_LENGTH) && { minOutputLength }),
  });
}

function run(bench: AiperfWorkload, draft: Draft, suffix: string, flags: Flags, wrapper?: string[]): string {
  const words = flagWords({
    model: draft.context.servedName,
    url: draft.url,
    tokenizer: draft.tokenizer(bench.tokenizer),
    "tokenizer-trust-remote-code": true,
    streaming: true,
    ui: "simple",
    // Else it polls whatever listens on DCGM's usual ports. The job has its own sampler.
    "no-gpu-telemetry": !("gpu-telemetry" in flags),
    "artifact-dir": inOutput(artifactsOf(bench, suffix)),
    ...flags,
  });
  const install = ensurePython({
    name: "aiperf",
    // Kimi's tokenizers import tiktoken, which older releases do not bring.
    packages: [bench.aiperf_package ?? "aiperf", "tiktoken"],
    presentIf: bench.aiperf_package === undefined ? hasProgram("aiperf") : undefined,
    isolated: true,
  });
  return draft.tool(suffix, ["aiperf", "profile", ...words], {
    prelude: [install],
    wrapper,
    env: { AIPERF_HTTP_SO_RCVTIMEO: "120" },
  });
}

function artifactsOf(bench: AiperfWorkload, suffix: string): string {
  return `artifacts/${bench.type}_${suffix}`;
}
