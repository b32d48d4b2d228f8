# Lowest latency: four decode workers of 8 GPUs, with tensor-parallel attention. 10 nodes.
extends: [_dsr1-trtllm.yaml, ../_load-1k1k.yaml]
name: dsr1-1p4d-tep8

roles:
  decode:
    nodes: 8
    workers: 4
    args:
      tensor_parallel_size: 8
      moe_expert_parallel_size: 8
      enable_attention_dp: false
      enable_lm_head_tp_in_adp: false
      allreduce_strategy: MNNVL
      max_batch_size: 8
      max_num_tokens: 32
      cuda_graph_config: { batch_sizes: [1, 2, 3, 4, 5, 6, 7, 8] }
      kv_cache_config: { free_gpu_memory_fraction: 0.9 }
      moe_config: { backend: TRTLLM }

benchmark: { concurrencies: [4, 8, 12, 24, 48] }

# Source: InferenceX, "GB200 NVL72 vs B200 on DeepSeek R1 670B", measured 2026-05-22. It names no recipe;
# these are the settings of the NVIDIA/srt-slurm recipe with the same GPUs and concurrencies.
# The tolerances are our choice.
thresholds:
  - { metric: total_throughput_per_gpu, at: { concurrency: 4 }, reference: 60.7, tolerance: 5% }
  - { metric: total_throughput_per_gpu, at: { concurrency: 8 }, reference: 111.8, tolerance: 5% }
  - { metric: total_throughput_per_gpu, at: { concurrency: 12 }, reference: 165.2, tolerance: 5% }
  - { metric: total_throughput_per_gpu, at: { concurrency: 24 }, reference: 274.8, tolerance: 5% }
  - { metric: total_throughput_per_gpu, at: { concurrency: 48 }, reference: 363.3, tolerance: 5% }
  - { metric: tpot_ms.mean, at: { concurrency: 4 }, reference: 3.49, tolerance: 10% }
  - { metric: tpot_ms.mean, at: { concurrency: 8 }, reference: 3.67, tolerance: 10% }
  - { metric: tpot_ms.mean, at: { concurrency: 12 }, reference: 3.89, tolerance: 10% }
  - { metric: tpot_ms.mean, at: { concurrency: 24 }, reference: 4.50, tolerance: 10% }
  - { metric: tpot_ms.mean, at: { concurrency: 48 }, reference: 4.82, tolerance: 10% }
