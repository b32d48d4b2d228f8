# One decode worker of 32 GPUs, with data-parallel attention and small batches. 10 nodes.
extends: _dsr1-trtllm.yaml

roles:
  decode:
    nodes: 8
    workers: 1
    args:
      tensor_parallel_size: 32
      moe_expert_parallel_size: 32
      max_batch_size: 4
      max_num_tokens: 16
      cuda_graph_config: { batch_sizes: [1, 2, 4] }
