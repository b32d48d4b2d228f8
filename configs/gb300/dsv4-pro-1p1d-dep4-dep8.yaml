# Highest throughput a GPU: data-parallel attention and DeepEP, with decode spread over two nodes. 3 nodes.
extends: [_dsv4-pro-sglang.yaml, ../_load-1k1k.yaml]
name: dsv4-pro-1p1d-dep4-dep8

roles:
  prefill:
    env:
      <<: &env
        NCCL_CUMEM_ENABLE: "1"
        NCCL_MNNVL_ENABLE: "1"
        PYTHONUNBUFFERED: "1"
        SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK: "0"
        SGLANG_JIT_DEEPGEMM_FAST_WARMUP: "1"
        SGLANG_OPT_DEEPGEMM_MEGA_MOE_NUM_MAX_TOKENS_PER_RANK: "4096"
        SGLANG_OPT_FIX_HASH_MEGA_MOE: "1"
        SGLANG_OPT_FIX_MEGA_MOE_MEMORY: "1"
        SGLANG_OPT_FIX_NEXTN_MEGA_MOE: "1"
        SGLANG_OPT_SWA_SPLIT_LEAF_ON_INSERT: "1"
        SGLANG_OPT_USE_DEEPGEMM_MEGA_MOE: "1"
        SGLANG_OPT_USE_FAST_MASK_EP: "1"
        SGLANG_OPT_USE_JIT_INDEXER_METADATA: "1"
        SGLANG_OPT_USE_JIT_NORM: "1"
        SGLANG_OPT_USE_TOPK_V2: "1"
      SGLANG_OPT_USE_CUSTOM_ALL_REDUCE_V2: "1" # not for decode: across nodes it gives wrong results
    args:
      <<: &engine
        enable-dp-attention: true
        moe-a2a-backend: deepep
        deepep-config: '{"normal_dispatch":{"num_sms":96},"normal_combine":{"num_sms":96}}'
        chunked-prefill-size: 32768
      data-parallel-size: 4
      cuda-graph-max-bs: 1024
      max-running-requests: 1024
  decode:
    nodes: 2
    env: *env
    args:
      <<: *engine
      tensor-parallel-size: 8
      data-parallel-size: 8
      cuda-graph-max-bs: 2048
      max-running-requests: 2048
      mem-fraction-static: 0.83

benchmark: { concurrencies: [128, 512, 2048], use_chat_template: false }
accuracy: [{ type: gsm8k }]

# Source: NVIDIA/srt-slurm at c88ef731, recipes/dsv4-pro/README.md. The tolerances are our choice.
thresholds:
  - { metric: output_throughput, at: { concurrency: 2048 }, reference: 33442, tolerance: 5% }
  - { metric: total_throughput_per_gpu, at: { concurrency: 2048 }, reference: 5572, tolerance: 5% }
  - { metric: ttft_ms.mean, at: { concurrency: 2048 }, reference: 4260, tolerance: 25% }
  - { metric: tpot_ms.mean, at: { concurrency: 2048 }, reference: 53.8, tolerance: 10% }
