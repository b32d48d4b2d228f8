# Low latency, up to the concurrency at which this layout saturates.
extends: [_tp4.yaml, ../_load-1k1k.yaml]
name: dsv4-pro-1p1d-tp4

benchmark: { concurrencies: [4, 32, 128], use_chat_template: false }
accuracy: [{ type: gsm8k, num_threads: 128 }]

# Source: NVIDIA/srt-slurm at c88ef731, recipes/dsv4-pro/README.md. The tolerances are our choice.
thresholds:
  - { metric: output_throughput, at: { concurrency: 128 }, reference: 3349, tolerance: 5% }
  - { metric: total_throughput_per_gpu, at: { concurrency: 128 }, reference: 838, tolerance: 5% }
  - { metric: ttft_ms.mean, at: { concurrency: 128 }, reference: 1050, tolerance: 25% }
  - { metric: tpot_ms.mean, at: { concurrency: 128 }, reference: 36.1, tolerance: 10% }
