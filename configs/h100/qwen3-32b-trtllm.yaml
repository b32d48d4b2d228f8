extends: _qwen3-32b.yaml
name: qwen3-32b-trtllm

model: { container: dynamo-trtllm }
engine:
  type: trtllm
  served_model_name: Qwen/Qwen3-32B
  publish_metrics: false # older Dynamo builds refuse the flag

roles:
  prefill:
    args:
      <<: &engine
        tensor_parallel_size: 2
        max_seq_len: 16384
        kv_cache_config: { enable_block_reuse: false, free_gpu_memory_fraction: 0.8 }
        cache_transceiver_config: { backend: UCX, max_tokens_in_buffer: 16384 }
      max_batch_size: 16
      max_num_tokens: 16384
      disable_overlap_scheduler: true
  decode:
    args:
      <<: *engine
      max_batch_size: 128
      max_num_tokens: 2048
      cuda_graph_config: { enable_padding: true, max_batch_size: 128 }

test:
  tags: [nightly, trtllm]
