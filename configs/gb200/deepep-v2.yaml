# DeepEP V2's dispatch and combine over 8 GPUs on two GB200 nodes.
# No threshold is set, since the figures depend on your network: add them from your own first runs,
# or leave it to the history.
schema: 2
model: { container: deepep }
resources: { gpu_type: gb200, gpus_per_node: 4, nodes: 2 }
slurm: { time_limit: "00:30:00" }
observability:
  tachometer: { enabled: false } # on, it needs exporter images
test: { tags: [fabric] }

benchmark:
  type: deepep
  subtest_name: test_ep
  num_processes: 4
  test_first_only: true
