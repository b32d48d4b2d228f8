import {
  anything,
  choice,
  count,
  type Field,
  flag,
  integer,
  line,
  lineMap,
  port,
  positive,
  prose,
  section,
  words,
} from "../fields.ts";

const ignored = (description: string, noEffect: string, more?: Field) => anything(description, { noEffect, ...more });

const scope = (fallback: unknown) =>
  ignored("Which processes are profiled.", "every worker of the role is profiled", { default: fallback });
const steps = (role: string) =>
  section(`The engine steps of ${role} workers to capture.`, {
    start_step: integer("The first step."),
    stop_step: integer("The step at which capture stops."),
    capture_scope: scope("all"),
    worker_index: scope(0),
    worker_rank: scope(0),
  });
const nsysOption = (fallback?: unknown) =>
  ignored("An option of Nsight Systems.", "use profiling.extra_nsys_args", { default: fallback });
const loadShape = ignored("The load while profiling.", "the benchmark section sets the load");

export const profiling = section("Profile the workers. A profiled run never becomes a baseline.", {
  type: choice(["none", "nsys", "nsys-time", "torch"], "`nsys-time` captures by the clock, the others by step.", {
    default: "none",
  }),
  prefill: steps("prefill"),
  decode: steps("decode"),
  aggregated: steps("agg"),
  delay_secs: integer("`nsys-time`: seconds from a worker's start to the capture."),
  duration_secs: count("`nsys-time`: seconds to capture."),
  benchmark_duration_secs: count("`nsys-time`: seconds of load.", { default: 300 }),
  extra_nsys_args: words("More arguments for `nsys profile`."),
  nsys_trace: nsysOption("cuda,nvtx"),
  trace_fork_before_exec: nsysOption(),
  capture_range_end: nsysOption("stop"),
  detailed_trace_annotation: ignored("More NVTX ranges in vLLM.", "set it in the role's args", { default: false }),
  nsys_library_paths: ignored("Libraries for Nsight Systems.", "set LD_LIBRARY_PATH in the role's env"),
  isl: loadShape,
  osl: loadShape,
  concurrency: loadShape,
});

const otherExporter = (fallback?: string) =>
  ignored("Describes an exporter that is not DCGM's.", "only DCGM's metrics are read", { default: fallback });

export const exporter = (description: string) =>
  section(description, {
    container_image: line("Its image. Without one, the node's own program runs if it has one.", { minLength: 0 }),
    port: port("Its port: by default 9401 for DCGM, 9101 for the node and 9256 for processes."),
    command: prose("A command line in place of the usual one. `{port}` is filled in."),
    binary: ignored("A program on the host.", "leave out container_image, and give a command"),
    kind: otherExporter("dcgm"),
    gpu_labels: otherExporter(),
    gpu_metrics: otherExporter(),
  });

const scraper = ignored("A setting of srtctl's scraper.", "the job samples with curl, not with srtctl's scraper");
const sampling = {
  collect_interval_ms: positive("The time between samples.", { default: 1000 }),
  storage_subdir: line("The samples' folder, under the job's.", {
    default: "telemetry",
    pattern: "^\\w[\\w.-]*(/\\w[\\w.-]*)*/?$",
    expected: "a relative path that stays inside the job's folder",
  }),
  dcgm_exporter: exporter("The GPU exporter on each worker node."),
  node_exporter: exporter("The host exporter on each worker node."),
  binary_path: scraper,
  sync_interval_secs: scraper,
  compaction_threads: scraper,
  extra_metadata: scraper,
};

export const telemetry = section("Sample GPU power during the benchmark, which gives `tokens_per_joule`.", {
  enabled: flag("Turn it on.", { default: false }),
  required: flag("Fail the job if an exporter does not start, or exits.", { default: false }),
  startup_timeout_seconds: positive("How long an exporter may take to start.", { default: 30 }),
  request_timeout_seconds: positive("How long one sample may take.", { default: 2 }),
  ...sampling,
  default_frequency: positive("Seconds between samples; with `container_image`, samples a second.", {
    schema2: "`collect_interval_ms`",
  }),
  provider: scraper,
  container_image: scraper,
  collector_join_timeout_seconds: scraper,
  clock_sync_check: ignored("Check the nodes' clocks.", "clocks are not checked", { default: false }),
  cpu_power: ignored("Sample CPU power.", "only GPU power is sampled"),
  cpu_power_exporter: ignored("Sample CPU power.", "only GPU power is sampled"),
});

export const observability = section("Traces and metrics of the servers.", {
  enabled: flag("Turn on span logs, request traces and engine statistics, and sample `/metrics`.", { default: false }),
  enable_otel: flag("Export OpenTelemetry traces to `otel_endpoint`.", { default: false }),
  otel_endpoint: line("The collector's URL."),
  tachometer: section("Sample the servers' `/metrics` and the exporters.", {
    enabled: flag("On by default in schema 2, except for the engines `simulator` and `none`."),
    default_exporters: flag("In schema 2, start the exporters that are not described too.", { default: true }),
    ...sampling,
    process_exporter: exporter("The process exporter on each worker node."),
    default_frequency: positive("Samples a second.", { schema2: "`collect_interval_ms`" }),
    shutdown_grace_secs: scraper,
  }),
  nsys: ignored("Profile whenever `enabled` is set.", "use the profiling section"),
  scrape_metrics: flag("Sample the servers' `/metrics`. Follows `enabled` if absent.", { schema2: "`tachometer`" }),
  scrape_interval_seconds: positive("Seconds between those samples.", { schema2: "`tachometer`" }),
  scrape_output: scraper,
  build_dashboard: flag("Build srtctl's dashboard.", { default: false, noEffect: "no dashboard is built" }),
});

export const identity = section("What should be running. A mismatch fails the test, except under `--image`.", {
  model: section("The weights.", {
    repo: line("Their hub repository."),
    revision: line("Their commit, or its first seven or more digits."),
  }),
  container: section("The image.", { image: line("Where it came from. Recorded, not compared.") }),
  frameworks: lineMap("Exact versions, by `dynamo`, `sglang`, `vllm` or `tensorrt_llm`."),
});
