import { anything, count, type Field, flag, integer, line, lineMap, list, section, textMap } from "../fields.ts";

export const TIME_LIMIT: Field = { expected: "a time such as 04:00:00" };

export const hostSetup = anything("Commands for each node, outside the container.", {
  noEffect: "its commands are not run; use a Slurm prolog",
});

const model = section("The weights, and the image that serves them.", {
  path: line("A folder, an alias from the site's `model_paths`, or `hf:org/name`. The simulator needs none."),
  container: line("An image, a `.sqsh` file, an alias from the site's `containers`, or `none` to run on the host."),
  precision: line("A label such as `fp8`, which keeps histories apart. The engine's options set the real precision."),
  stage_dir: line("A node-local folder that the model is copied into before the workers start."),
});

const nodes = (role: string) => integer(`Nodes for ${role} workers.`, { schema2: `roles.${role}.nodes` });
const workers = (role: string) => integer(`How many ${role} workers.`, { schema2: `roles.${role}.workers` });
const gpus = (role: string) => count(`GPUs for each ${role} worker.`, { schema2: `roles.${role}.gpus` });

const resources = section("The hardware.", {
  gpu_type: line("Such as `gb200` or `h100`, in any case. The site's `default_gpu_type` if absent."),
  gpus_per_node: count("GPUs on each node. In schema 2, the site's `gpus_per_node` comes before the default.", {
    default: 4,
  }),
  nodes: count("Whole nodes for a job whose engine is `none`.", { default: 1 }),
  spread_workers: flag("Give each worker that is smaller than a node a node of its own.", { default: false }),
  het_jobs: flag("Submit prefill and decode as two components of a heterogeneous job. The site decides if absent."),
  prefill_nodes: nodes("prefill"),
  prefill_workers: workers("prefill"),
  gpus_per_prefill: gpus("prefill"),
  decode_nodes: nodes("decode"),
  decode_workers: workers("decode"),
  gpus_per_decode: gpus("decode"),
  agg_nodes: nodes("agg"),
  agg_workers: workers("agg"),
  gpus_per_agg: gpus("agg"),
});

const slurm = section("What to ask Slurm for. The site fills in what is absent.", {
  account: line("The account to charge. After the site's default comes `$SLURM_ACCOUNT`, then Slurm's own."),
  partition: line("The partition. After the site's default comes `$SLURM_PARTITION`, then Slurm's own."),
  time_limit: line("In any of Slurm's forms but a bare number.", { ...TIME_LIMIT, default: "01:00:00" }),
});

export const JOB_KEYS = {
  model,
  resources,
  slurm,
  sbatch_directives: lineMap("More `sbatch` options, without the dashes. An empty value gives a bare flag."),
  srun_options: lineMap("More `srun` options, without the dashes. An empty value gives a bare flag."),
  environment: textMap("Variables for every step, over a role's own. Workers fill in `{node}` and `{node_id}`."),
  extra_mount: list(
    line("", { pattern: "^[^:\\u0000-\\u001f]+:[^\\u0000-\\u001f]+$", expected: "HOST_PATH:CONTAINER_PATH" }),
    "Mounts, each `host:container` or `host:container:ro`.",
  ),
  container_mounts: lineMap(
    "Mounts, from host to container. May use `{job_id}`, `{run_name}`, `{log_dir}`, `{model_path}`, `{head_node_ip}`.",
  ),
  setup_script: line(
    "Runs before each server but the simulator: a name in srtctl's `configs` or `configs/patches`, or an absolute path.",
  ),
  host_setup: hostSetup,
  post_eval: anything("srtctl's evaluation after the benchmark.", { noEffect: "use `accuracy`" }),
  output: anything("srtctl's log folder.", {
    noEffect: "jobs write under the reports folder or the site's output_dir",
  }),
  enable_config_dump: flag("Ask workers to write out their settings.", { noEffect: "srtctl does not read it either" }),
};
