import type { Workload } from "../model/workload.ts";
import { check, measure, run } from "./aiperf-command.ts";
import { type Draft, inOutput, tagged } from "./draft.ts";
import type { Flags } from "./flags.ts";

const TRACE_SITE = "https://raw.githubusercontent.com/kvcache-ai/Mooncake/main/FAST25-release";
const TRACES = {
  mooncake: "arxiv-trace/mooncake_trace.jsonl",
  conversation: "traces/conversation_trace.jsonl",
  synthetic: "traces/synthetic_trace.jsonl",
  toolagent: "traces/toolagent_trace.jsonl",
};
const IGNORE_EOS = { "extra-inputs": "ignore_eos:true" };
const SEED = 42;
/** Without a length a warm-up under ignore_eos fills the whole context, or is refused. */
const WARM_UP_OSL = 16;
const SHARED_PREFIXES = 20;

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
