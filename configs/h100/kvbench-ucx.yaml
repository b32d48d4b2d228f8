# KV transfer between two H100 nodes over UCX, GPU to GPU, in the blocks of Llama 3.1 70B.
# No figure is published for this: add thresholds from your own first runs, or leave it to the history.
schema: 2
model: { container: nixlbench }
resources: { gpu_type: h100, gpus_per_node: 8, nodes: 2 }
slurm: { time_limit: "00:15:00" }
observability:
  tachometer: { enabled: false } # on, it needs exporter images
test: { tags: [fabric] }

benchmark:
  type: nixl-kvbench
  backend: UCX
  model: /workspace/nixl/benchmark/kvbench/examples/model_llama_3_1_70b.yaml
  model_cfg: /workspace/nixl/benchmark/kvbench/examples/block-tp1-pp1.yaml
  kvbench_args: { source: gpu, destination: gpu, op_type: READ, check_consistency: true }
