# DeepEP's dispatch and combine over 16 GPUs on two H100 nodes: NVLink within a node, RDMA between them.
# No threshold is set, since the figures depend on your network: add them from your own first runs,
# or leave it to the history.
schema: 2
model: { container: deepep }
resources: { gpu_type: h100, gpus_per_node: 8, nodes: 2 }
slurm: { time_limit: "00:30:00" }
observability:
  tachometer: { enabled: false } # on, it needs exporter images
test: { tags: [fabric] }

benchmark:
  type: deepep
  subtest_name: test_internode
  num_processes: 8
