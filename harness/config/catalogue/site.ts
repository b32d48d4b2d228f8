import { anything, count, flag, line, lineMap, prose, section } from "../fields.ts";
import { healthCheck } from "./frontend.ts";
import { hostSetup, TIME_LIMIT } from "./job.ts";
import { kubernetes } from "./kubernetes.ts";
import { exporter } from "./observation.ts";
import { reporting } from "./reporting.ts";

const optionalLine = (description: string) => line(description, { minLength: 0 });

export const SITE = section("The site file, srtslurm.yaml: what is true of a cluster, whatever the config.", {
  cluster: line("The cluster's name, for history and `when.cluster`. Slurm's own if absent."),
  default_account: line("The account of a config that names none."),
  default_partition: line("The partition of a config that names none."),
  default_time_limit: line("The time limit of a config that gives none.", { ...TIME_LIMIT, default: "01:00:00" }),
  default_gpu_type: line("The GPU type of a config that names none."),
  gpus_per_node: count("GPUs on each node, for a config that does not say. GPU recipes of schema 1 assume 4 instead."),
  network_interface: optionalLine("The interface whose address other nodes use."),
  use_gpus_per_node_directive: flag("Ask Slurm for `--gpus-per-node`.", { default: true }),
  use_segment_sbatch_directive: flag("Ask Slurm for `--segment`.", { default: true }),
  use_exclusive_sbatch_directive: flag("Ask Slurm for `--exclusive`.", { default: false }),
  use_het_jobs: flag("Submit heterogeneous jobs wherever a config allows it.", { default: false }),
  default_sbatch_directives: lineMap("`sbatch` options for every job. A config's own win, key by key."),
  default_health_check: healthCheck,
  default_bash_preamble: prose("Bash that runs first in every step."),
  default_mounts: lineMap("Mounts for every container, from the host's path to the container's."),
  default_gpu_exporter: exporter("The DCGM exporter of a config that describes none."),
  default_host_setup: hostSetup,
  nginx_raise_ulimit: flag("The default of `frontend.nginx_raise_ulimit`.", { default: false }),
  preflight: flag("Check before submission that models and images exist.", { default: true }),
  srtctl_root: line("A checkout of srtctl: its sa-bench, its `configs` folder, and the base of relative paths."),
  output_dir: line("Where jobs write, if the reports folder is not visible from the compute nodes."),
  model_paths: lineMap("Aliases for `model.path`."),
  containers: lineMap("Aliases for images."),
  kubernetes,
  reporting,
  visible_devices_env: line("The variable that limits a worker's GPUs.", {
    default: "CUDA_VISIBLE_DEVICES",
    unsupported: "GPUs are chosen only with CUDA_VISIBLE_DEVICES",
  }),
  git_http_version: line("The HTTP version for git.", { noEffect: "set http.version in git's own configuration" }),
  cloud: anything("Cloud storage settings.", { noEffect: "nothing reads it" }),
  telemetry: anything("srtctl's live metrics.", { noEffect: "no live snapshots are taken" }),
});
