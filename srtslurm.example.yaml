# Facts about your cluster, in srtctl's format. Copy this file to srtslurm.yaml, or point SRTSLURM_CONFIG
# at one that you already have, then check it with `disagg doctor`.

default_account: perf
default_partition: batch
default_time_limit: "04:00:00"

# Jobs write here, so the login node and the compute nodes must both see it. Default: the run's report folder.
# output_dir: /shared/disagg/outputs

# A checkout of NVIDIA/srt-slurm, for the real sa-bench. Without it the built-in client measures the load.
# srtctl_root: /shared/src/srt-slurm

# The interface whose address the nodes give each other.
# network_interface: eth0

# Turn off a directive that your Slurm refuses.
use_gpus_per_node_directive: true
use_segment_sbatch_directive: true
use_exclusive_sbatch_directive: false
# default_sbatch_directives: {qos: nightly}

# What `model.path` means in the shipped configs.
model_paths:
  dsr1-fp4: /shared/models/DeepSeek-R1-0528-FP4
  dsv4-pro: /shared/models/DeepSeek-V4-Pro
  qwen3-32b-fp8: /shared/models/Qwen3-32B-FP8

# What the shipped configs' image names mean: a .sqsh file, or a reference that Pyxis can pull.
# `--image dynamo-trtllm=REF` replaces one for a run.
containers:
  dynamo-sglang: /shared/images/dynamo-sglang.sqsh
  dynamo-trtllm: /shared/images/dynamo-trtllm.sqsh
  dynamo-vllm: /shared/images/dynamo-vllm.sqsh
  dsv4-sglang: /shared/images/dsv4-sglang.sqsh
  deepep: /shared/images/deepep.sqsh
  nixlbench: /shared/images/nixlbench.sqsh
  nginx: /shared/images/nginx.sqsh

# Mounted in every container, as host path: container path.
# default_mounts:
#   /shared/datasets: /datasets

# Uploads and a shared history, status reports, and a model's reading of failures: see docs/publishing.md.
# reporting:
#   s3: {bucket: perf-results, prefix: nightly}
#   status: {endpoint: "http://collector.example:8080"}
#   ai_analysis: {enabled: true}
