import { dashed } from "../backends/options.ts";
import type { Expectation } from "../model/plan.ts";
import type { Text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { type Draft, inOutput } from "./draft.ts";
import { type Flags, flagsFromConfig, flagWords } from "./flags.ts";
import { ensurePython, hasProgram } from "./python.ts";

type AiperfWorkload = Workload<"aiperf" | "trace-replay" | "mooncake-router" | "router">;
type Measurement = Omit<Expectation, "step" | "files">;

const OFFLINE_VARIABLES = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"];
/** Unless it follows a trace's timestamps, aiperf would send its default of ten requests and stop. */
const WHOLE_TRACE = `set -- "$@" --request-count "$(grep -c '[^[:space:]]' "$0")"; exec "$@"`;
const UNLESS_TIMED = `grep -q '"timestamp"' "$0" || `;
/** The most that it accepts. By default each of its workers opens 2,500, and further requests wait without a word. */
const CONNECTION_LIMIT = "65000";
const MOVES_RESULTS = /^(output-)?artifact-dir$|^profile-export-(file|prefix)$|^num-profile-runs$/;
const CHANGES_COUNT = /^(benchmark-duration|request-count|num-requests|conversation-.*|num-(conversations|sessions))$/;
const CHANGES_LENGTH = /osl|output-tokens|seq-dist|sequence-distribution|input-file|public-dataset/;

/** Reports the settings with which aiperf would fail, or its results mislead. */
export function check(bench: AiperfWorkload, draft: Draft): void {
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
    const name = flagName(key);
    if (MOVES_RESULTS.test(name)) draft.error(`aiperf_args.${key}`, "would move the results from where they are read");
    if (name === "concurrency" && bench.type !== "mooncake-router") {
      draft.error(`aiperf_args.${key}`, "would mislabel the results: set the benchmark's own concurrency instead");
    }
  }
}

/** A run whose result is expected. The config's own flags apply to it. */
export function measure(
  bench: AiperfWorkload,
  draft: Draft,
  suffix: string,
  flags: Flags,
  measurement: Measurement,
): void {
  const given = Object.entries(bench.aiperf_args ?? {});
  const own = flagsFromConfig(Object.fromEntries(given.map(([key, value]) => [flagName(key), value])));
  const sets = (pattern: RegExp): boolean => Object.keys(own).some((name) => pattern.test(name));
  const urls = bench.aiperf_server_metrics === false ? [] : draft.context.metricsUrls;
  const isUnbounded = bench.type === "trace-replay" && !sets(CHANGES_COUNT);
  const wholeTrace = own["no-fixed-schedule"] ? WHOLE_TRACE : UNLESS_TIMED + WHOLE_TRACE;
  const wrapper = isUnbounded ? ["bash", "-c", wholeTrace, bench.trace_file] : undefined;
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

/** Adds one call of aiperf, and gives its step's name. */
export function run(bench: AiperfWorkload, draft: Draft, suffix: string, flags: Flags, wrapper?: string[]): string {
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
  return draft.tool(suffix, ["aiperf", "profile", ...words], {
    // Kimi's tokenizers import tiktoken, which older releases do not bring.
    prelude: [ensureAiperf(bench.aiperf_package, "tiktoken")],
    wrapper,
    env: { AIPERF_HTTP_SO_RCVTIMEO: "120", AIPERF_HTTP_CONNECTION_LIMIT: CONNECTION_LIMIT },
  });
}

/** aiperf takes underscores for dashes, and refuses a flag that is given in both spellings. */
function flagName(key: string): string {
  return dashed(key.replace(/^--/, ""));
}

function artifactsOf(bench: AiperfWorkload, suffix: string): string {
  return `artifacts/${bench.type}_${suffix}`;
}

/** The image's own aiperf will do, unless the config names a package. */
export function ensureAiperf(named: string | undefined, ...further: string[]): Text {
  const presentIf = named === undefined ? hasProgram("aiperf") : undefined;
  return ensurePython({ name: "aiperf", packages: [named ?? "aiperf", ...further], presentIf, isolated: true });
}
