# KV transfer between two GB200 nodes over UCX, GPU to GPU, in the blocks of DeepSeek-R1.
# No figure is published for this: add thresholds from your own first runs, or leave it to the history.
schema: 2
model: { container: nixlbench }
resources: { gpu_type: gb200, gpus_per_node: 4, nodes: 2 }
slurm: { time_limit: "00:15:00" }
observability:
  tachometer: { enabled: false } # on, it needs exporter images
test: { tags: [fabric] }

benchmark:
  type: nixl-kvbench
  backend: UCX
  model: /workspace/nixl/benchmark/kvbench/examples/model_deepseek_r1.yaml
  model_cfg: /workspace/nixl/benchmark/kvbench/examples/block-tp1-pp1.yaml
  kvbench_args: { source: gpu, destination: gpu, op_type: READ, check_consistency: true }
