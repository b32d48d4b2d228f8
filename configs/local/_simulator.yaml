# The built-in simulator: real processes and real HTTP, with a latency model in place of a GPU.
schema: 2
engine: simulator
resources: { gpu_type: h100, gpus_per_node: 4 }
slurm: { time_limit: "00:05:00" }

test:
  tags: [local]
