# The middle of the latency and throughput curve.
extends: [_dep32-batch4.yaml, ../_load-1k1k.yaml]
name: dsr1-1p1d-dep32

benchmark: { concurrencies: [180] }

# Source: InferenceX, "GB200 NVL72 vs B200 on DeepSeek R1 670B", measured 2026-05-22. It names no recipe;
# these are the settings of the NVIDIA/srt-slurm recipe with the same GPUs and concurrencies.
# The tolerances are our choice.
thresholds:
  - { metric: total_throughput_per_gpu, at: { concurrency: 180 }, reference: 1149.1, tolerance: 5% }
  - { metric: tpot_ms.mean, at: { concurrency: 180 }, reference: 6.08, tolerance: 10% }
