# Highest throughput: one decode worker of 16 GPUs, with large batches and expert load balancing. 7 nodes.
extends: [_dsr1-trtllm.yaml, ../_load-1k1k.yaml]
name: dsr1-2p1d-dep16

roles:
  prefill:
    nodes: 2
    workers: 2
    args:
      speculative_config: { num_nextn_predict_layers: 1 }
  decode:
    nodes: 4
    workers: 1
    args:
      tensor_parallel_size: 16
      moe_expert_parallel_size: 16
      max_batch_size: 256
      max_num_tokens: 512
      cuda_graph_config:
        # biome-ignore format: too long for a line each
        batch_sizes: [1, 2, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128,
          136, 144, 152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256]
      kv_cache_config: { free_gpu_memory_fraction: 0.7 }
      moe_config:
        load_balancer: { num_slots: 256, layer_updates_per_iter: 1 }
      speculative_config: { num_nextn_predict_layers: 1 }

benchmark: { concurrencies: [4301] }

# Source: InferenceX, "GB200 NVL72 vs B200 on DeepSeek R1 670B", measured 2026-05-22. It names no recipe;
# these are the settings of the NVIDIA/srt-slurm recipe with the same GPUs and concurrencies.
# The tolerances are our choice.
thresholds:
  - { metric: total_throughput_per_gpu, at: { concurrency: 4301 }, reference: 12659.7, tolerance: 5% }
  - { metric: tpot_ms.mean, at: { concurrency: 4301 }, reference: 23.10, tolerance: 10% }
