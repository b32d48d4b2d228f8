import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { keyEntries } from "../../harness/config/reference.ts";
import { samplesOf } from "../../harness/metrics/samples.ts";
import { readLoggedRows } from "../../harness/parsers/logged-rows.ts";
import { planCase } from "../../harness/plan/index.ts";
import { FULL, JOB, manifestsOf, PINNED, RAY, REAL_FILES } from "../support/tau.ts";
import { caseOf, errorsOf, folderWith, load, matching, warningsOf } from "./load.ts";

const files = { "train.py": "print(1)", "lib/util.py": "", "lib/test_util.py": "", "lib/__pycache__/a": "" };
const read = (config, options = {}) => caseOf(stringify(config), { files, ...options });
const workloadOf = (config, options = {}) => manifestsOf(read(config, options)).at(-1);
const envOf = ({ env }) => Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));

test("the first alias that is not blank wins", () => {
  const { name, job, scheduler } = read({
    ...JOB,
    image: "a",
    script: "b.py",
    run: { name: "inner", image: "b", entrypoint: "", script: "lib/util.py" },
    runtime: { image: " " },
  });
  expect([name, job.image, scheduler]).toEqual(["inner", "b", "kubernetes"]);
  expect(job.program.command.at(-1)).toBe("/disagg/files/util.py");
  expect(workloadOf({ script: "train.py", image: "a", compute: { workload_kind: "ray_train" } }).kind).toBe("RayJob");
});

test.each([
  [JOB, "compute.gpu=1", /compute.gpu unknown key. Did you mean compute.gpus/],
  [JOB, "scheduling.node_selector.pool=a", /scheduling unknown key. Did you mean policy\?/],
  [JOB, "runtime.env.tau_x=1", /runtime.env.tau_x is reserved/],
  [JOB, "runtime.env.Master_Port=1", /reserved for the launcher/],
  [JOB, "runtime.env.NCCL_DEBUG=INFO", /allow_nccl_override/],
  [JOB, `runtime.env.BIG=${"x".repeat(65_537)}`, /over 64 KiB/],
  [JOB, "runtime.env_kv.A=b", /runtime.env_kv not supported.*runtime.env_secret/],
  [JOB, "workflow.file=m.yaml", /workflow.file names a managed/],
  [JOB, "task=eval", /retired/],
  [JOB, "execution.nodes=2", /needs launcher: torchrun/],
  [JOB, "execution.launcher=ray-train", /needs engine: rayjob/],
  [JOB, "execution.metric=loss", /needs launcher: ray-tune/],
  [JOB, "execution.configs.sizes=[1]", /expected one value/],
  [JOB, "run.working_dir=.", /needs engine: rayjob/],
  [JOB, "policy.profile=big", /compute.gpus is required/],
  [JOB, "storage.output=/data/x", /on no claim/],
  [JOB, "storage.volumes=[a=emptyDir]", /NAME=pvc:CLAIM/],
  [JOB, "storage.checkpoint=a/../b", /without . or ../],
  [JOB, "metrics.history=[../x]", /must stay under/],
  [JOB, "thresholds=[{metric: loss, max: 1}]", /needs metrics.history/],
  [JOB, "test.scheduler=slurm", /always runs on Kubernetes/],
  [JOB, "runtime.image=/images/a.sqsh", /runtime.image .* not an image in a registry/],
  [FULL.torchrun, "execution.processes_per_node=9", /more than the 8/],
  [FULL.torchrun, "execution.configs.rdzv_id=a", /sets this flag itself/],
  [FULL.torchrun, "entrypoint=train.sh", /must be a .py/],
  [FULL.torchrun, "profiler.mode=ncu", /cannot go with launcher/],
  [FULL.torchrun, "runtime.env.HF_TOKEN=a", /in runtime.env too/],
  [FULL.torchrun, "policy.pod_priority_class=a", /policy.priority cannot go with/],
  [FULL.torchrun, "storage.publish=staged", /one Pod/],
  [FULL.torchrun, "storage.mounts[1]=other:/o", /has no other/],
  [FULL.source, "entrypoint=../a.py", /clean relative path/],
  [FULL.source, "run.source.image=tools:1", /pinned by/],
  [FULL.source, "storage.image_assets[0].mount_path=/mnt/v", /overlaps \/mnt/],
  [FULL.source, "storage.result_pvc=other", /must be the same/],
  [RAY, "compute.gpus=1", /Use compute.gpus_per_worker/],
  [RAY, "compute.gpu_resource_mode=dra", /device-plugin or mig/],
  [FULL.train, "execution.configs.scaling_config.num_workers=1", /follows from/],
  [FULL.tune, "execution.metric=null", /is required for ray-tune/],
])("refuses mistake %# with one message", (config, set, message) => {
  expect(errorsOf(stringify(config), { files, set: [set] })).toEqual(matching(message));
});

test.each([
  [RAY, "policy.shape=8xa100-80gb"],
  [RAY, "run.working_dir_excludes=[data]"],
  [JOB, "profiler.rank=all"],
])("warns of idle key %#", (config, set) => {
  expect(warningsOf(stringify(config), { files, set: [set] })).toEqual(matching(/has no effect/));
});

test("a managed manifest is refused as that, and for nothing else", () => {
  const text = "schema_version: 1\nname: m\ncompute: {cpus: 1}\nruntime: {env: [{name: A}]}\n";
  expect(errorsOf(text)).toEqual(matching(/^1 schema_version this is a managed workflow manifest/));
});

test("what needs tau's services warns, and the site's settings stand in", () => {
  const config = { ...JOB, policy: { workspace: "w" }, metrics: { history: ["*"], offload: { enabled: true } } };
  const site = { kubernetes: { namespace: "ci", queue: "night", priority_tier: "default", cpu_request: "64" } };
  expect(warningsOf(stringify(config))).toEqual(matching(/policy.workspace has no effect/, /offload.*reporting.s3/));
  const { metadata, spec } = workloadOf(config, { site, set: ["policy.disable_default_priorities=true"] });
  expect([metadata.namespace, metadata.labels["kueue.x-k8s.io/queue-name"], spec.suspend]).toEqual([
    "ci",
    "night",
    true,
  ]);
  expect(spec.template.spec.priorityClassName).toBeUndefined();
  expect(spec.template.spec.containers[0].resources.requests).toEqual({});
});

test("a missing script can be planned but not submitted", () => {
  expect(caseOf(stringify(JOB)).job.unfilled).toEqual([
    { key: "entrypoint", message: expect.stringMatching(/train.py does not exist/) },
  ]);
});

test("a wrapper finds the script beside what it extends, and its stored config loads alone", () => {
  const env = { HF_TOKEN: "hf_abcdefghijklmnop" };
  const base = { ...JOB, name: undefined, metrics: { history: ["*.jsonl"] }, runtime: { image: "a", env } };
  const wrapper = { extends: "sub/tau.yaml", thresholds: [{ metric: "train/loss", reference: 1, tolerance: "5%" }] };
  const original = read(wrapper, { files: { "sub/tau.yaml": stringify(base), "sub/train.py": "pass" }, images: ["b"] });
  expect(original.job).toMatchObject({ image: "b", program: { files: { "train.py": btoa("pass") } } });
  expect(original.thresholds).toMatchObject([{ metric: "logged.train/loss", at: { step: "last" } }]);
  expect(original.source.resolved + JSON.stringify(manifestsOf(original))).not.toContain(env.HF_TOKEN);
  const again = caseOf(original.source.resolved);
  expect([again.name, again.seriesKey, again.job.program.files]).toEqual([
    "tau",
    original.seriesKey,
    original.job.program.files,
  ]);
  expect(read(FULL.tune).seriesKey).not.toEqual(read(FULL.tune, { set: ["execution.configs.lr=[1]"] }).seriesKey);
});

test("retries are off unless asked for, and a wait of 0 is the default", () => {
  expect(read(JOB).resilience.maxRetries).toBe(0);
  const resilience = {
    max_retries: 3,
    retry_on: ["oomkilled", "Preempted"],
    backoff_initial: "0s",
    backoff_max: "1m30s",
  };
  expect(read({ ...JOB, resilience }).resilience).toMatchObject({
    retryOn: ["host_oom", "preempted", "node_failure"],
    backoffInitialSeconds: 30,
    backoffMaxSeconds: 90,
  });
});

test("a run has its own time limit, or the site's, or a day", () => {
  const deadlineOf = (keys, site = {}) =>
    workloadOf({ ...JOB, ...keys }, { site }).spec.template.spec.activeDeadlineSeconds;
  const site = { default_time_limit: "04:00:00" };
  expect([deadlineOf({}), deadlineOf({}, site), deadlineOf({ time_limit: "2h" }, site)]).toEqual([
    86_400, 14_400, 7200,
  ]);
  expect(deadlineOf({ time_limit: "unlimited" }, site)).toBeUndefined();
});

test("torchrun gets an Indexed Job in one network domain, with each claim as one volume", () => {
  const { metadata, spec } = workloadOf(FULL.torchrun);
  const { containers, volumes, nodeSelector } = spec.template.spec;
  expect(spec).toMatchObject({ completionMode: "Indexed", completions: 2 });
  expect(metadata.labels).toMatchObject({
    "disagg-harness/project": "Big-Models",
    "disagg-harness/experiment": "baseline",
  });
  expect(Object.values(spec.template.metadata.annotations)).toContain("tau.azure.com/network-domain");
  expect(nodeSelector).toEqual({ pool: "a", "tau.azure.com/gpu-class": "h200-141gb" });
  expect(containers[0].command.slice(-3)).toEqual(["--nproc_per_node=8", "--max_restarts=1", "/disagg/files/train.py"]);
  expect(containers[0].volumeMounts).toContainEqual({ name: "tau-claim-1", mountPath: "/sets", readOnly: true });
  expect(volumes.flatMap((each) => each.persistentVolumeClaim?.claimName ?? [])).toEqual(["work", "sets"]);
  expect(envOf(containers[0])).toMatchObject({ LR: "2e-5", TAU_OUTPUT_DIR: "/data/fit" });
});

test("the profiler wraps a script from an image", () => {
  const { containers, initContainers } = workloadOf(FULL.source).spec.template.spec;
  expect(containers[0].command.join(" ")).toMatch(
    /nsys profile .* --delay=90 --duration=120 .* \/tau\/source\/train.py$/,
  );
  expect(initContainers.map(({ image }) => image)).toEqual([PINNED, PINNED]);
});

test("a RayJob has a head without GPUs, tau's sizes, and the project as a zip", () => {
  const [{ data, binaryData }, { spec }] = manifestsOf(read(FULL.train));
  const { headGroupSpec, workerGroupSpecs } = spec.rayClusterSpec;
  const [head, worker] = [headGroupSpec, workerGroupSpecs[0]].map(({ template }) => template.spec);
  expect([head.nodeSelector, head.containers[0].resources.limits]).toEqual([undefined, { cpu: "4", memory: "4Gi" }]);
  expect(worker.containers[0].resources.limits).toEqual({ cpu: "32", memory: "4Gi", "nvidia.com/gpu": "4" });
  expect(envOf(worker.containers[0])).toMatchObject({
    TAU_NUM_WORKERS: "8",
    TAU_RAY_TRAIN_CONFIG_JSON: '{"failure_config":{"max_failures":2}}',
  });
  expect(spec).toMatchObject({ activeDeadlineSeconds: 7200, submissionMode: "K8sJobMode" });
  expect(data["disagg-entrypoint.sh"]).toMatch(/python3 -m train\n$/);
  expect(parse(spec.runtimeEnvYAML)).toEqual({
    working_dir: "file:///disagg/files/disagg-project.zip",
    pip: ["torch>=2.4"],
  });
  const zip = unzipSync(Buffer.from(binaryData["disagg-project.zip"], "base64"));
  expect(Object.keys(zip)).toEqual(["project/lib/util.py", "project/train.py"]);
});

test("a RayJob whose packages name a variable is submitted without a shell, which would expand it", () => {
  const { spec } = workloadOf({ ...RAY, runtime: { ...RAY.runtime, pip: ["-r $HOME/requirements.txt"] } });
  expect([spec.submissionMode, spec.submitterPodTemplate]).toEqual(["HTTPMode", undefined]);
});

test("any value at any key gives a case or errors, never an exception", () => {
  const keys = keyEntries().flatMap(({ key, file }) => (file === "tau" ? key.replace("[]", "[0]") : []));
  const values = ["0", "-1", "x", "''", "null", "[]", "[null]", "[{}]", "true", "/", "[[1]]"];
  const edit = fc.tuple(fc.constantFrom(...keys), fc.constantFrom(...values)).map((pair) => pair.join("="));
  const isAnswered = (config, set) => {
    const [loaded] = load(stringify(config), { files, set: [set] });
    return loaded.errors.length > 0 || planCase(loaded.case, { supportsSegment: true }).plan !== undefined;
  };
  fc.assert(fc.property(fc.constantFrom(...Object.values(FULL)), edit, isAnswered), { seed: 1, numRuns: 150 });
});

test("every key has a status", () => {
  const statuses = Object.fromEntries(keyEntries().flatMap(({ key, status }) => (status ? [[key, status]] : [])));
  expect(statuses).toMatchObject({
    "compute.gpus": "supported",
    "runtime.env_kv": "workflow-only",
    "storage.image_assets[].name": "direct-only",
    "metrics.offload.adx_table": "ignored",
    schema_version: "reserved",
  });
});

const rowsOf = (text, wanted = []) => readLoggedRows([join(folderWith({ a: text }), "a")], wanted);

test("rows give some steps, the wanted ones, and the last values, which alone are headlines", async () => {
  const rows = Array.from({ length: 1000 }, (_, step) => ({ _step: 999 - step, _timestamp: 1, loss: step, lr: 1 }));
  const text = [...rows, { _step: 5, "eval/acc": 0.5, note: "NaN, it says" }].map((row) => JSON.stringify(row));
  const { results, faults } = await rowsOf(text.join("\n"), [7]);
  expect([faults, results.length, results[1].point]).toEqual([[], 102, { step: 7 }]);
  expect(samplesOf([results]).map(({ metric, samples }) => [metric, ...samples])).toEqual([
    ["logged.loss", 0],
    ["logged.eval/acc", 0.5],
  ]);
});

test.each([
  ['{"_step": 1, "loss": 1}\n{"_step": 2, "loss": NaN}\n', /last value of logged.loss is NaN/],
  ['{"_step": 1, "loss": 1}\n{"_step": 2, "lo', /no JSON object/],
  ['{"loss": 1}', /whole _step/],
  ["", /added no row/],
])("rows that cannot be believed are a fault: %#", async (text, fault) => {
  expect((await rowsOf(text)).faults).toEqual(matching(fault));
});

test.skipIf(REAL_FILES.length === 0)(
  "tau's own examples, where they are at hand, load or are refused as managed",
  () => {
    for (const text of REAL_FILES.map((file) => readFileSync(file, "utf8"))) {
      const [{ errors }] = load(text);
      expect(errors.map(({ key }) => key)).toEqual(text.includes("schema_version") ? ["schema_version"] : []);
    }
  },
);
