import type { Static, TObject, TProperties } from "typebox";
import { TOPOLOGIES } from "../../model/pods.ts";
import {
  anything,
  choice,
  count,
  type Field,
  flag,
  freeMap,
  integer,
  line,
  list,
  section,
  textMap,
} from "../fields.ts";
import { TIME_LIMIT } from "./job.ts";
import { duration, resilience } from "./judgement.ts";
import { kubernetes, name, quantity } from "./kubernetes.ts";
import { OWN_KEYS } from "./recipe.ts";

const site = kubernetes.properties;
const DIRECT = { status: "direct-only" } as const;
const WORKFLOW: Field = {
  status: "workflow-only",
  unsupported: "only tau renders managed workflow manifests. Write a direct config, with `engine` and `entrypoint`",
};
const UNRENDERED: Field = { status: "workflow-only", noEffect: "it is for managed workflow manifests" };
const OFFLOAD = {
  noEffect: "nothing is sent to Azure Data Explorer. The rows become results, which `reporting.s3` keeps",
};
const FROM_SITE = "the namespace and queue come from `policy`, or else from `kubernetes` in srtslurm.yaml";
const OWN: Field = { status: "harness-only" };

export const OLDER_TOPOLOGIES = {
  independent: "unconstrained",
  "single-node-nvlink": "same-host",
  "multi-node-nccl": "same-network-domain",
  "elastic-workers": "unconstrained",
} as const;
const GPU_CLASSES = [
  ...["any", "a10-4gb", "a10-8gb", "a10-12gb", "a10-24gb", "a100-40gb", "a100-80gb", "h100-80gb", "h100-95gb"],
  ...["h200-141gb", "gb200-192gb", "gb300-288gb", "a100-nvlink-80gb", "h100-standalone-95gb", "h200-nvlink-141gb"],
];

const runName = (description: string) =>
  line(description, { pattern: "^\\w[-.\\w]*$", expected: "a name of letters, digits, -, _ and ." });
const engine = (description: string) => choice(["job", "rayjob", "ray"], description);
const kind = (description: string) => choice(["job", "rayjob", "ray-train"], description);
const tier = (description: string) => choice(["default", "priority"], description);
const pinned = (description: string) =>
  line(description, {
    pattern: "^[a-z0-9][-._/:a-z0-9]*@sha256:[0-9a-f]{64}$",
    expected: "a lower-case image pinned by @sha256:DIGEST",
  });
const SEGMENT = "(?!\\.\\.?(/|$))[^/\\\\\\u0000-\\u001f]+";
export const RELATIVE_PATH = `^${SEGMENT}(/${SEGMENT})*$`;
const absolute = (description: string, more?: Field) =>
  line(description, { pattern: `^(/${SEGMENT})+$`, expected: "a clean absolute path", ...more });

const run = section("What to run. Its keys win over the same keys at the top level.", {
  name: runName("Wins over `name`."),
  engine: engine("Wins over `engine`."),
  entrypoint: line("Wins over `run.script`, `entrypoint` and `script`."),
  script: line("Another name for `run.entrypoint`."),
  image: line("The image, unless `runtime.image` is set."),
  workload_kind: kind("Stands in for a missing `engine`."),
  source: section(
    "A tree that is copied from an image to `/tau/source`, where the entrypoint is sought and run. Job only.",
    {},
    { ...DIRECT, required: { image: pinned("The image, which needs `cp`."), path: absolute("The folder in it.") } },
  ),
  ttl_seconds_after_finished: count("How long an ended Job waits for a harness that is away. Job only.", {
    ...DIRECT,
    maximum: 2_147_483_647,
  }),
  working_dir: line("A local folder that is shipped as Ray's working directory. RayJob only."),
  working_dir_excludes: list(line(""), "Globs to leave out of it."),
  main_script: line("A workflow's script.", UNRENDERED),
  smoke_pairs: integer("A workflow's smoke-test size.", UNRENDERED),
});

const workflow = section("Hands rendering to a managed manifest.", {
  file: line("The manifest.", WORKFLOW),
  script: line("Its script.", UNRENDERED),
  main_script: line("Another name for `workflow.script`.", UNRENDERED),
  workload_kind: kind("Stands in for a missing `engine`, before the other two."),
  extra_scripts: list(line(""), "Further scripts, as `SRC[:DEST]`.", WORKFLOW),
  upstream_checkpoint: line("A checkpoint to start from.", WORKFLOW),
  secret_payload: line("A file of secrets.", WORKFLOW),
  smoke_pairs: integer("Its smoke-test size.", UNRENDERED),
});

const runtime = section("The container.", {
  image: line("An image, or an alias from srtslurm.yaml. A RayJob without one takes the alias `ray`."),
  working_dir: line("The container's working directory. Job only.", {
    ...DIRECT,
    pattern: `^/$|^(/${SEGMENT})+$`,
    expected: "a clean absolute path",
  }),
  pip: list(line(""), "Packages for Ray's runtime environment. RayJob only."),
  env: textMap("Variables: up to 64 KiB each and 128 KiB in all."),
  env_secret: site.env_secret,
  env_kv: textMap("Variables from Azure Key Vault.", {
    status: "workflow-only",
    unsupported: "Key Vault is not read. Put the values in a Secret, and name it in `runtime.env_secret`",
  }),
  security: site.security,
  rdma: section("RDMA.", {
    enabled: flag("Add RDMA's capabilities and shared memory, and keep the Pods in one network domain.", {
      default: false,
    }),
  }),
});

const compute = section("The size of the Pods.", {
  gpus: integer("GPUs of each Pod of a Job.", { default: 0 }),
  workers: count("A RayJob's workers, besides its head.", { default: 1 }),
  gpus_per_worker: integer("GPUs of each of them.", { default: 1, maximum: 8 }),
  cpu_workers: integer("A workflow's further workers, without GPUs.", { ...WORKFLOW, default: 0 }),
  workload_kind: kind("Stands in for a missing `engine`, after the other two."),
  gpu_resource_mode: site.gpu_resource_mode,
  mig_profile: site.mig_profile,
  cpu_request: quantity("CPU for a Job's container, or for every Ray Pod."),
  memory_request: quantity("Memory, likewise."),
  cpu_limit: quantity("The CPU limit. For Ray, a request without a limit is also the limit."),
  memory_limit: quantity("The memory limit, likewise."),
  head_cpu_request: quantity("CPU for Ray's head.", { default: 2 }),
  head_memory_request: quantity("Its memory.", { default: "8Gi" }),
  head_cpu_limit: quantity("Its CPU limit.", { default: 4 }),
  head_memory_limit: quantity("Its memory limit.", { default: "16Gi" }),
  worker_cpu_request: quantity("CPU for a Ray worker: 8 with GPUs, else 2."),
  worker_memory_request: quantity("Its memory: 64Gi with GPUs, else 8Gi."),
  worker_cpu_limit: quantity("Its CPU limit: 16 with GPUs, else 4."),
  worker_memory_limit: quantity("Its memory limit: 128Gi with GPUs, else 16Gi."),
});

const policy = section("Where the Pods go. What it leaves out comes from `kubernetes` in srtslurm.yaml.", {
  workspace: line("One of tau's workspaces.", { noEffect: `workspaces are not read, so ${FROM_SITE}` }),
  profile: line("One of the cluster's workload profiles.", {
    noEffect: `profiles are not read, so the size comes from \`compute\`, and ${FROM_SITE}`,
  }),
  workload_profile_snapshot: line("Profiles for tau's offline rendering.", {
    noEffect: "`disagg plan --script` renders offline without it",
  }),
  preset: line("A compute preset of older tau versions.", {
    unsupported: "presets are not read. Give `compute`, `policy.queue` and `policy.gpu_class`",
  }),
  topology_policy: line("A policy file of older tau versions.", {
    noEffect: "`policy.topology` alone places the Pods",
  }),
  namespace: site.namespace,
  queue: name("A Kueue LocalQueue. `auto` is the site's."),
  team: line("Becomes the label `disagg-harness/team`."),
  lane: choice(["eval", "training", "large-memory", "elastic"], "Becomes the label `disagg-harness/lane`."),
  mode: choice(["fixed", "elastic"], "How it is admitted. `elastic` warns, and runs at its full size.", {
    default: "fixed",
  }),
  shape: line("Such as `8xa100-80gb`. Its number stands in for a missing `compute.gpus`."),
  gpu_class: choice(GPU_CLASSES, "Selects nodes by the label `tau.azure.com/gpu-class`, unless it is `any`."),
  topology: choice([...TOPOLOGIES, ...Object.keys(OLDER_TOPOLOGIES)], "How close together Kueue must place the Pods."),
  priority_tier: tier("Sets both priority classes to `taugrid-default` or `taugrid-priority`."),
  priority: tier("Another name for `policy.priority_tier`."),
  workload_priority_class: name("Kueue's WorkloadPriorityClass."),
  pod_priority_class: name("The Pods' PriorityClass."),
  disable_default_priorities: flag("Leave out the site's priority classes."),
  node_selector: site.node_selector,
  clear_node_selector: flag("Leave out the site's node selector. Job only.", DIRECT),
});

const storage = section("Volumes, and where the output goes.", {
  data_pvc: name("An existing claim, mounted at `/data`."),
  result_pvc: name("Stands in for `data_pvc`, and must be the same if both are given."),
  output: line("`TAU_OUTPUT_DIR`: a path on a claim. `/data/checkpoints/workflows/NAME` if absent."),
  publish: choice(["staged"], "After success, verify the files of `TAU_OUTPUT_STAGING_DIR` into `output`.", DIRECT),
  checkpoint: line("The model that the run leaves.", {
    pattern: RELATIVE_PATH,
    expected: "a relative path without . or ..",
    noEffect: "it is neither copied nor indexed for `tau serve`. Write it under `/data` to keep it",
  }),
  volumes: list(line(""), "Claims, as `NAME=pvc:CLAIM`. One without `mounts` is mounted at `/data`. Job only."),
  mounts: list(line(""), "Where they go, as `NAME:PATH[:ro|rw]`. Job only."),
  image_assets: list(
    section(
      "",
      {},
      {
        required: {
          name: line("Unique among them.", {
            pattern: "^[a-z0-9]([-a-z0-9]{0,48}[a-z0-9])?$",
            expected: "a DNS label of up to 50 characters",
          }),
          image: pinned("The image, which needs `cp`."),
          source_path: absolute("The folder in it."),
          mount_path: absolute("Where the run finds it."),
        },
      },
    ),
    "Up to 8 folders that are copied from images and mounted read-only. Job only.",
    DIRECT,
  ),
});

const profiler = section("Runs a Job's command under Nsight, into `profile/` of the output.", {
  mode: choice(["nsys", "ncu"], "The tool, which the image must have."),
  rank: line("The ranks to profile.", { default: "0", pattern: "^(all|\\d+(, *\\d+)*)$", expected: "ranks, or all" }),
  warmup: duration("nsys: the wait before the capture."),
  duration: duration("nsys: the capture's length, after which the run is ended.", { default: 120 }),
});

const metrics = section("The run's own figures.", {
  history: list(line(""), "Globs of JSONL files, relative to the output or under `/data`. Their rows become results."),
  offload: section(
    "tau's sidecar for Azure Data Explorer.",
    {
      enabled: flag("Start it.", { default: false }),
      runtime: choice(["collector-v1"], "Its kind."),
      image: line("Its image."),
      out: line("Its spool."),
      delivery_mode: choice(["adx-required"], "Its guarantee."),
      adx_cluster_uri: line("The cluster."),
      adx_database: line("The database."),
      adx_table: line("The table."),
      adx_mapping: line("The ingestion mapping."),
      adx_client_id: line("The identity."),
      adx_max_attempts: integer("Tries at delivery.", { maximum: 10 }),
      adx_retry_backoff: duration("The wait between them."),
      adx_final_status_timeout: duration("The wait for the last status."),
    },
    OFFLOAD,
  ),
});

const experiment = section("Labels for the verdict, the workload and its Pods.", {
  project: line("What the experiment belongs to."),
  name: line("The runs that are compared. `title`, or else `group`, if absent."),
  group: line("One arm of it, such as `baseline`."),
  title: line("An older name for `experiment.name`."),
});

const execution = section("How the entrypoint is started.", {
  launcher: choice(
    ["python", "torchrun", "ray-train", "ray-tune"],
    "`python` or `torchrun` for a Job; `ray-train` or `ray-tune` for a RayJob.",
  ),
  nodes: count("torchrun: Pods.", { default: 1 }),
  processes_per_node: count("torchrun: processes in each, no more than its GPUs.", { default: 1 }),
  metric: line("ray-tune: what to optimise."),
  mode: choice(["min", "max"], "ray-tune: which way.", { default: "min" }),
  num_samples: count("ray-tune: passes over the grid.", { default: 1 }),
  max_concurrent_trials: count("ray-tune: trials at a time.", { default: 1 }),
  configs: freeMap("The script's flags, torchrun's flags, Ray Train's three sections, or Ray Tune's grid."),
  allow_nccl_override: flag("Allow `NCCL_*` variables.", { default: false }),
});

/** The keys that tau.yaml shares with every config, and that are listed with those. */
export const SHARED_KEYS = {
  thresholds: OWN_KEYS.thresholds,
  test: OWN_KEYS.test,
  kubernetes,
};

/** tau's direct run config. */
export const TAU = section("A tau run config.", {
  schema_version: anything("Without an `engine`, it marks a managed manifest, which is refused.", {
    status: "reserved",
  }),
  name: runName("The run's name, in its default paths. The file's name if absent."),
  engine: engine("`job` is a batch Job, and `rayjob` a KubeRay RayJob. `ray` is an older name for that."),
  entrypoint: line("The script, relative to the file that names it."),
  script: line("Another name for `entrypoint`."),
  image: line("The image, unless `runtime.image` or `run.image` is set."),
  time_limit: line(
    "How long the run may take, or `unlimited`. If absent, the site's `default_time_limit`, or else 24 hours.",
    { ...TIME_LIMIT, ...OWN },
  ),
  run,
  workflow,
  runtime,
  compute,
  policy,
  storage,
  profiler,
  metrics,
  experiment,
  execution,
  resilience: withKeys(resilience, {
    max_retries: integer("How many more times a run may be submitted.", { default: 0 }),
    checkpoint_path: line("`TAU_RESUME_FROM` of a retry. `/data/checkpoints/finetunes/NAME` if absent."),
    backoff_initial: duration("The wait before the first retry. 0 is the default.", { default: 30 }),
  }),
  ...SHARED_KEYS,
});

export type TauConfig = Static<typeof TAU>;

function withKeys<P extends TProperties, Q extends TProperties>(base: TObject<P>, more: Q) {
  return section((base as Field).description ?? "", { ...base.properties, ...more } as Omit<P, keyof Q> & Q);
}
