import fc from "fast-check";
import { expect, test } from "vitest";
import { keyEntries } from "../../harness/config/reference.ts";
import { errorsOf, jobOf, load, matching, SGLANG, SIMULATOR, warningsOf } from "./load.ts";

test("reports all of a file's problems at once, and none that follows from another", () => {
  const text = `model: {container: x}
resources:
  decode_wrokers: 1
  gpus_per_node: four
  time_limit: "1:00:00"
benchmark: {type: sa-bench, isl: many, concurrencies: [1, 0]}
thresholds: [{metric: speed, min: 1}]`;
  expect(errorsOf(text)).toEqual(
    matching(
      /^1 model.path is required/,
      /^3 resources.decode_wrokers unknown key. Did you mean resources.decode_workers\?/,
      /^4 resources.gpus_per_node expected a whole number from 1; got "four"/,
      /^5 resources.time_limit unknown key. Did you mean slurm.time_limit\?/,
      /^6 benchmark.isl expected/,
      /^6 benchmark.concurrencies\[1\] expected/,
      /^6 benchmark.osl sa-bench needs osl/,
      /^7 thresholds\[0\].metric unknown metric/,
    ),
  );
});

test.each([
  ["engine: atom", /atom is not supported/],
  ["engine: {type: sglnag}", /Did you mean sglang/],
  ["engine: {type: sglang, connector: nixl}", /engine.connector is for vllm/],
  ["backend: {vllm_config: {prefill: {}}}", /vllm_config is for vllm/],
  ["frontend: {type: llm-d}", /llm-d is not supported/],
  ["roles: {agg: {sidecar: true}}", /not supported: Dynamo sidecars/],
  ["roles: {agg: {nodes: colocate}}", /only decode/],
  ["roles: {decode: {nodes: 0}}", /write `colocate`/],
  ["roles: {prefill: {gpus: 1}, decode: {nodes: colocate}}", /roles.decode.gpus is required/],
  ["resources: {agg_nodes: 2}", /roles.agg.nodes is the same setting/],
  ["frontend: {dedicated_node: true, orchestrator_placement: first_decode}", /stand idle/],
  ["dynamo: {source: {pypi: '1.0', wheel: '1.1'}}", /one source/],
  ["dynamo: {hash: abc, top_of_tree: true}", /dynamo.hash gives another/],
  ["services: [{name: a, command: [x], nodes: 2}]", /node pools/],
  ["services: [{name: a, type: ray}]", /ray is not supported/],
  ["services: [{name: a}]", /command is required/],
  ["services: [{name: a, command: [x]}, {name: a, command: [y]}]", /services\[1\].name/],
  ["services: [{name: a, command: [x], readiness: {}}]", /exactly one/],
  ["services: [{name: etcd, placement: {node: dedicated}}, {name: nats}]", /both are dedicated/],
  ["services: [{name: s, type: mooncake-store}]", /needs a service of type mooncake-master/],
  ["health_check: {extra_fatal_log_patterns: ['[\\S,]']}", /\\S inside \[…\] is not supported/],
  ["slurm: {time_limit: 14400}", /ambiguous/],
  ["slurm: {time_limit: soon}", /HH:MM:SS/],
  ['slurm: {account: "a\\nb"}', /one line of text/],
  ["environment: {A-B: 1}", /not a variable's name/],
  ["extra_mount: [/data]", /HOST_PATH:CONTAINER_PATH/],
  ["model: {path: /m}", /model.container is required/],
  ["schema: 3", /one of 1, 2/],
  ["constructor: 1", /unknown key/],
  ["__proto__: {name: x}", /unknown key/],
])("refuses %s", (text, message) => {
  expect(errorsOf(SGLANG + text)).toEqual(matching(message));
});

test.each([
  "reporting: {s3: {bucket: b, archive: [x]}}",
  "kubernetes: {rdma: {resource_name: rdma/ib}}",
  "output: {log_dir: /x}",
  "host_setup: {commands: [x]}",
  "observability: {enable_otel: true}",
  "telemetry: {required: true}",
  "profiling: {delay_secs: 1}",
  "frontend: {ctx_router: {type: x}}",
  "dynamo: {install: false, source: {pypi: '1.0'}}",
  "accuracy: [{type: mmlu, num_shots: 1}]",
])("warns that %s has no effect", (text) => {
  expect(warningsOf(SGLANG + text)).toEqual(matching(/^6 .* has no effect/));
});

test.each([
  "services: [{name: etcd}]",
  "backend: {mooncake_kv_store: {}}",
  "observability: {otel_endpoint: collector}",
])("warns that %s has no effect without servers", (text) => {
  const config = `engine: none\nbenchmark: {type: custom, command: x}\n${text}`;
  expect(warningsOf(config)).toEqual(matching(/^3 .* has no effect: the engine `none`/));
});

test.each([
  ["", /empty/],
  ["- a", /expected a map/],
  [`# ${"x".repeat(1 << 20)}`, /limit of 1 MiB/],
  ["apiVersion: v1\nkind: Pod", /not a config/],
])("a file that is no config gives one case with one error (%#)", (text, message) => {
  expect(load(text)).toHaveLength(1);
  expect(errorsOf(text)).toEqual(matching(message));
});

test("a file gives the same job however it was saved", () => {
  const clean = `${SGLANG}resources: {gpu_type: gb200, gpus_per_node: 8, spread_workers: true}
slurm: {time_limit: "10:00:00", account: "007"}
environment: {A: "1.10", B: "yes", C: "True"}
sbatch_directives: {exclusive: "", mem: "0"}
dynamo: {source: {pypi: "1.10"}}\n`;
  const typed = `${SGLANG.replace("sa-bench", "SA_Bench").replace("[2]", "2")}
resources: {gpu_type: GB200, gpus_per_node: "8", spread_workers: yes}
slurm: {time_limit: 10:00:00, account: 007}
environment: {A: 1.10, B: yes, C: True}
sbatch_directives:
  exclusive:
  --mem: 0
frontend:
dynamo: {source: {pypi: 1.10}}\n`;
  const saved = [
    typed,
    `\ufeff${clean}`,
    clean.replaceAll("\n", "\r\n"),
    Buffer.from(`\ufeff${clean}`, "utf16le"),
    `---\n${clean}---\n`,
  ];
  for (const text of saved) expect(jobOf(text)).toEqual(jobOf(clean));
});

test("any value at any key gives a case or errors, never an exception", () => {
  const keys = keyEntries().flatMap(({ key, file }) => (file === "config" ? [key.replace("*", "x")] : []));
  const nest = (key: string, value: unknown) =>
    key
      .split(".")
      .reduceRight(
        (inner, step) => (step.endsWith("[]") ? { [step.slice(0, -2)]: [inner] } : { [step]: inner }),
        value,
      );
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(0, 1, true, "x", [], {}, [null], [{}]));
  const property = fc.property(
    fc.constantFrom(SIMULATOR, SGLANG, ""),
    fc.constantFrom(...keys),
    value,
    (base, key, each) => {
      const [[name, content]] = Object.entries(nest(key, each) as object);
      for (const loaded of load(`${base}${name}: ${JSON.stringify(content)}`)) {
        expect(loaded.errors.length > 0).toBe(loaded.case === undefined);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("warns that a role cannot drop one of the job's srun options", () => {
  const withRole = (name) =>
    warningsOf(`${SGLANG}srun_options: {exclusive: true}`, { set: [`roles.agg.srun_options.${name}=false`] });
  expect(withRole("exclusive")).toEqual(matching(/srun_options.exclusive has no effect/));
  expect(withRole("overlap")).toEqual([]);
});

test("warns of a length ratio that TensorRT-LLM's own client does not read", () => {
  const withTool = (tool) =>
    warningsOf(SGLANG.replace("sa-bench", `trtllm-client, tool: ${tool}, random_range_ratio: 0.5`));
  expect(withTool("trtllm")).toEqual(matching(/random_range_ratio has no effect/));
  expect(withTool("sa-bench")).toEqual([]);
});
