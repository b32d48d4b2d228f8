import {
  anything,
  choice,
  count,
  either,
  flag,
  freeMap,
  line,
  lineMap,
  list,
  port,
  positive,
  prose,
  section,
  textMap,
  words,
} from "../fields.ts";

const urlPath = (fallback: string) =>
  line("The URL's path.", { default: fallback, pattern: "^/\\S*$", expected: "a path that starts with /" });
const onPort = { required: { port: port("The port.") } };

const readiness = section("When the service counts as started: one of `port`, `tcp`, `http` and `log`.", {
  port: port("This port accepts connections."),
  tcp: section("The same.", {}, onPort),
  http: section(
    "A GET gives this status.",
    { path: urlPath("/health"), status: count("The status.", { default: 200 }) },
    onPort,
  ),
  log: section("Its log has a matching line.", {}, { required: { pattern: line("A regular expression.") } }),
  timeout_seconds: positive("How long to wait.", { default: 120 }),
  interval_seconds: positive("Seconds between looks."),
});

const metrics = section(
  "",
  {
    path: urlPath("/metrics"),
    nodes: line("Which nodes to sample.", { default: "all", noEffect: "every instance is sampled" }),
    name: line("A name for the samples.", { noEffect: "samples take the service's name" }),
  },
  onPort,
);

const build = anything("Build the service from a repository.", {
  unsupported: "building a service from source; put it in an image",
});

export const service = section(
  "",
  {
    type: choice(
      [
        "generic",
        "etcd",
        "nats",
        "mooncake-master",
        "mooncake-store",
        "dcgm-exporter",
        "node-exporter",
        "process-exporter",
      ],
      "Every type but `generic` has a command of its own. If absent, a name that is a type gives the type.",
      { default: "generic", unsupportedValues: ["ray", "gms", "lmcache-server", "otel-collector"] },
    ),
    enabled: flag("`false` drops the service, even one that would start unasked.", { default: true }),
    command: words("The program and its arguments; no shell reads them. `{node}` and `{head_ip}` are filled in."),
    args: words("More arguments."),
    env: textMap("Variables for the service."),
    container: line("Its image. The job's if absent."),
    preamble: prose("Bash that runs before the command."),
    start: choice(["infra", "before_workers", "after_frontend"], "When it starts.", { default: "after_frontend" }),
    placement: section("Where it runs.", {
      node: choice(
        ["head", "infra", "dedicated", "prefill", "decode", "agg", "workers", "compute", "all"],
        "`dedicated` is for etcd, NATS and the Mooncake master, which then share one more node.",
        { default: "head" },
      ),
      per: choice(["node", "worker"], "One instance for each node, or for each worker.", { default: "node" }),
      pool: anything("Another service's nodes.", { unsupported: "node pools" }),
    }),
    readiness,
    critical: flag("End the job if it exits. Off by default for a `generic` service."),
    inherit_discovery_env: flag("Tell it where etcd and NATS are.", { default: true }),
    external: line("For etcd, NATS or the Mooncake master: the address of one that is already running."),
    options: section("Settings of a type.", {
      max_payload_mb: count("`nats`: the largest message, in MB."),
      store_config: freeMap("`mooncake-master`: vLLM's store file."),
      port: port("Exporters: the port."),
      collect_interval_ms: positive("Exporters: the time between samples."),
      device_names_by_gpu: anything("`mooncake-master`: a network device for each GPU.", {
        unsupported: "a store file for each GPU",
      }),
    }),
    metrics: either([metrics, list(metrics, "")], "A Prometheus endpoint to sample during the benchmark."),
    srun_options: lineMap("More `srun` options."),
    cpus_per_task: count("`srun --cpus-per-task`."),
    cpu_bind: line("`srun --cpu-bind`."),
    nodes: anything("Nodes of its own.", { unsupported: "node pools" }),
    terminal: flag("End the job when it ends.", { unsupported: "terminal services; use a custom benchmark" }),
    source: build,
    build_command: build,
    build_timeout_seconds: build,
  },
  { required: { name: line("Names its log.", { pattern: "^\\w[\\w.-]*$", expected: "letters, digits, - and _" }) } },
);

export const services = list(service, "Other long-running processes. An entry replaces the implied one of its type.");
