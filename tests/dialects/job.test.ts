import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { caseOf, errorsOf, jobOf, matching, SGLANG, SIMULATOR, warningsOf } from "./load.ts";

const COMMON = `model: {path: /m, container: engine, precision: fp8}
benchmark: {type: sa-bench, isl: 8, osl: 4, concurrencies: 2x4}
`;
const SCHEMA_1 = `${COMMON}resources: {gpu_type: h100, prefill_nodes: 1, prefill_workers: 2, decode_nodes: 2, decode_workers: 1}
backend:
  type: vllm
  connector: null
  set_cuda_visible_devices: true
  kv_events_config: true
  decode_environment: {A: "1"}
  vllm_config: {decode: {max_num_seqs: 8}}
frontend: {dedicated_node: true}
dynamo: {hash: abc}
infra: {etcd_nats_dedicated_node: true, nats_max_payload_mb: 24}
`;
const SCHEMA_2 = `${COMMON}schema: 2
resources: {gpu_type: h100}
engine: {type: vllm, connector: none, set_visible_devices: true}
roles:
  prefill: {nodes: 1, workers: 2, kv_events: true}
  decode: {nodes: 2, workers: 1, kv_events: true, env: {A: "1"}, args: {max_num_seqs: 8}}
frontend: {placement: {node: dedicated}}
dynamo: {source: {rev: abc}}
services: [{name: nats, type: nats, placement: {node: dedicated}, options: {max_payload_mb: 24}}]
`;

describe("the two schemas", () => {
  test("give one job, but for their launch defaults", () => {
    const [old, next] = [jobOf(SCHEMA_1), jobOf(SCHEMA_2)];
    expect({ ...old, discovery: 0, telemetry: 0 }).toEqual({ ...next, discovery: 0, telemetry: 0 });
    expect(old).toMatchObject({
      engine: { connector: null, setVisibleDevices: true },
      placement: { infra: "dedicated", frontend: "dedicated" },
      dynamo: { install: { kind: "source", revision: "abc" } },
      discovery: { start: "always", natsMaxPayloadMb: 24 },
      telemetry: { exporters: [] },
    });
    expect(next.discovery).toMatchObject({ start: "on-demand", natsMaxPayloadMb: 24 });
    expect(next.telemetry.exporters.map(({ port }) => port)).toEqual([9401, 9101, 9256]);
  });

  test("differ on `sglang` and on the site's GPUs", () => {
    const read = (schema: number) =>
      jobOf(`${SGLANG}schema: ${schema}\nfrontend: {type: sglang}`, { site: { gpus_per_node: 8 } });
    expect(read(1)).toMatchObject({ frontend: { type: "sglang-router" }, gpusPerNode: 4 });
    expect(read(2)).toMatchObject({ frontend: { type: "sglang" }, gpusPerNode: 8 });
  });

  test("a key is located in the file's own spelling", () => {
    const { locate } = caseOf(SCHEMA_1);
    expect(locate("roles.decode.args.max_num_seqs")).toMatchObject({
      key: "backend.vllm_config.decode.max_num_seqs",
      line: 10,
    });
    expect(locate("roles.decode.gpus")).toMatchObject({ key: "resources.gpus_per_decode", line: 3 });
    expect(locate("roles.prefill.args.tp").key).toBe("backend.vllm_config.prefill.tp");
    expect(caseOf(SCHEMA_2).locate("services.0.options")).toMatchObject({ key: "services[0].options", line: 11 });
  });
});

describe("the series key", () => {
  const keyWith = (set: string[], env = {}) => caseOf(SCHEMA_2, { set, env }).seriesKey;

  test("is the same in either schema", () => {
    expect(caseOf(SCHEMA_1).seriesKey).toEqual(keyWith([]));
  });

  test.each([
    "name=x",
    "model.container=other",
    "dynamo.source.rev=def",
    "slurm.partition=p",
    "benchmark.concurrencies=[64]",
    "roles.prefill.gpus=2",
    "environment.HF_TOKEN=abc",
    "accuracy=[{type: gsm8k}]",
    "thresholds=[{metric: accuracy, min: 0}]",
  ])("ignores %s", (edit) => {
    expect(keyWith([edit])).toEqual(keyWith([]));
  });

  test.each(["model.path=/n", "benchmark.isl=9", "roles.decode.workers=2", "roles.decode.args.x=1", "environment.B=1"])(
    "follows %s",
    (edit) => expect(keyWith([edit])).not.toEqual(keyWith([])),
  );

  test("has the values of requires_env, but no secret's", () => {
    const key = keyWith(["test.requires_env=[N, HF_TOKEN]"], { N: "5", HF_TOKEN: "abc" });
    expect(Object.entries(key).filter(([name]) => name.startsWith("requires_env"))).toEqual([["requires_env.N", "5"]]);
  });
});

test("the smallest config has no name, model, server or container", () => {
  const { name, job } = caseOf(
    "resources: {gpu_type: h100}\nbackend: {type: none}\nbenchmark: {type: custom, command: x}",
  );
  expect(name).toBe("t");
  expect(job).toMatchObject({ kind: "ranks", nodes: 1, image: undefined, model: undefined });
  expect(jobOf(SIMULATOR)).toMatchObject({
    image: undefined,
    frontend: { type: "simulator" },
    dynamo: { install: undefined },
  });
});

test("the site fills in defaults, aliases and mounts", () => {
  const site = {
    srtctl_root: "/srt",
    default_account: "acct",
    default_time_limit: "1-2",
    default_sbatch_directives: { qos: "low", mem: "0" },
    default_health_check: { max_attempts: 3 },
    default_mounts: { "$DATA/a": "/a" },
    model_paths: { m: "weights/m" },
    containers: { engine: "$DATA/e.sqsh" },
    use_het_jobs: true,
  };
  const text = `${SGLANG.replace("/models/m", "m")}sbatch_directives: {qos: high}\nextra_mount: ["~/b:/b:ro"]`;
  expect(jobOf(text, { site, env: { DATA: "/d", HOME: "/h", SLURM_PARTITION: "p" } })).toMatchObject({
    model: { source: "folder", path: "/srt/weights/m" },
    image: "/d/e.sqsh",
    slurm: { account: "acct", partition: "p", timeLimitSeconds: 26 * 3600, directives: { qos: "high", mem: "0" } },
    health: { timeoutSeconds: 30 },
    placement: { heterogeneous: "preferred" },
    mounts: [
      { source: "/d/a", target: "/a" },
      { source: "/h/b", target: "/b:ro" },
    ],
  });
});

test("a config's `rdma` goes over the site's key by key", () => {
  const site = { kubernetes: { rdma: { enabled: true, resource_name: "rdma/ib" } } };
  const rdmaOf = (keys: string) => caseOf(`${SGLANG}kubernetes: {rdma: {${keys}}}`, { site }).pods?.rdma;
  expect(["enabled: true", "count: 4", "enabled: false"].map(rdmaOf)).toEqual([
    { resourceName: "rdma/ib" },
    { resourceName: "rdma/ib", count: 4 },
    undefined,
  ]);
});

test("`false` drops a directive of the site's", () => {
  const site = { default_sbatch_directives: { exclusive: "true", qos: "low" } };
  expect(jobOf(`${SGLANG}sbatch_directives: {exclusive: false}`, { site }).slurm.directives).toEqual({ qos: "low" });
});

test.each([
  ["4:00:00", 14_400],
  ["4:00", 240],
  ['"90"', 5400],
  ["1-0:30", 88_200],
  ["2h", 7200],
  ["UNLIMITED", 0],
])("the time limit %s", (text, seconds) => {
  expect(jobOf(`${SIMULATOR}slurm:\n  time_limit: ${text}`).slurm.timeLimitSeconds).toBe(seconds);
});

describe("--image", () => {
  const site = { containers: { engine: "/old.sqsh", other: "/other.sqsh" } };

  test.each([
    [[], "/old.sqsh", true],
    [["org/new:1"], "org/new:1", false],
    [["engine=/new.sqsh"], "/new.sqsh", false],
    [["other=/new.sqsh"], "/old.sqsh", true],
  ])("%j gives %s", (images, image, enforce) => {
    expect(jobOf(SGLANG, { site, images })).toMatchObject({ image, identity: { enforce } });
  });

  test("reaches a role that names the model's image", () => {
    expect(jobOf(SGLANG, { images: ["new"], set: ["roles.agg.container=engine"] }).roles.agg?.image).toBe("new");
  });

  test("warns of an install over it, and refuses a mistyped alias", () => {
    expect(warningsOf(SGLANG, { images: ["new"] })).toEqual(matching(/Dynamo 0.8.0 will be installed over/));
    expect(warningsOf(`${SGLANG}dynamo: {install: false}`, { images: ["new"] })).toEqual([]);
    expect(warningsOf(SIMULATOR, { images: ["new"] })).toEqual(matching(/has no container/));
    expect(errorsOf(SGLANG, { site, images: ["engin=new"] })).toEqual(matching(/Did you mean engine\?/));
  });
});

test("reads services of each kind", () => {
  const job = jobOf(`${SGLANG}services:
  - {name: web, command: [serve, 80], args: [-v], cpus_per_task: 2, readiness: {log: {pattern: '(?:up|on) [\\d.]+?:\\d+'}}}
  - {name: gone, command: [x], enabled: false}
  - {name: etcd, external: "http://etcd.example:2379"}
  - {name: master, type: mooncake-master, container: moon}
  - {name: store, type: mooncake-store, placement: {node: agg}}
  - {name: dcgm-exporter, options: {port: 9500}}
  - {name: process-exporter, enabled: false}`);
  expect(job.services).toMatchObject([
    {
      argv: ["serve", "80", "-v"],
      critical: false,
      srunOptions: { "cpus-per-task": "2" },
      readiness: { pattern: "(up|on) [0-9.]+:[0-9]+" },
    },
    { image: "moon", start: "before_workers", critical: true, placement: "agg" },
  ]);
  expect(job.discovery.etcd?.external).toBe("http://etcd.example:2379");
  expect(job.telemetry.exporters.map(({ port }) => port)).toEqual([9500, 9101]);
});

test.each([
  [String.raw`\[[^\]]+\] died`, "[rank 3] died", "[] died"],
  [String.raw`^[\w\-.]+ died`, "gpu-3.rack died", "gpu/3 died"],
  [String.raw`^[a\-z]$`, "-", "b"],
  [String.raw`^Error[^\n]*fatal`, "Error on node 2: fatal", "Error"],
  [String.raw`^[\^\[.]\t[^]-]$`, "[\ta", "[\t]"],
  [String.raw`^[[:digit:]]+[\^]$`, "12^", "ab^"],
])("grep -E reads %s as it was meant", (pattern, hit, miss) => {
  const { fatalPatterns } = jobOf(`${SGLANG}health_check: {extra_fatal_log_patterns: ['${pattern}']}`).health;
  const { stdout } = spawnSync("grep", ["-E", "-e", fatalPatterns[0]], { input: `${hit}\n${miss}\n` });
  expect(String(stdout)).toBe(`${hit}\n`);
});

test("telemetry's frequency is seconds for power, and hertz for the scraper", () => {
  const interval = (text: string) => jobOf(`${SIMULATOR}${text}`).telemetry.intervalSeconds;
  expect(interval("telemetry: {enabled: true, default_frequency: 2}")).toBe(2);
  expect(interval("telemetry: {enabled: true, default_frequency: 2, container_image: s}")).toBe(0.5);
  expect(interval("observability: {tachometer: {enabled: true, default_frequency: 4}}")).toBe(0.25);
});
