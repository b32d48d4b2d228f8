# Qwen3-32B FP8 on two H100 nodes: one for prefill and one for decode, with four 2-GPU workers each.
# The files that extend this one choose the engine. No throughput figure is published for this layout,
# so only accuracy has a limit: add thresholds from your own first runs.
schema: 2
extends: ../_load-1k1k.yaml

model: { path: qwen3-32b-fp8, precision: fp8 }
resources: { gpu_type: h100, gpus_per_node: 8 }
slurm: { time_limit: "02:00:00" }

dynamo:
  install: false # test the build in the image
frontend: { type: dynamo, enable_multiple_frontends: false }
observability:
  tachometer: { enabled: false } # on, it needs exporter images

roles:
  prefill: { nodes: 1, workers: 4, gpus: 2 }
  decode: { nodes: 1, workers: 4, gpus: 2 }

benchmark: { concurrencies: [16, 64, 256] }
accuracy: [{ type: gsm8k, max_tokens: 12288, num_threads: 128 }]

# Source: InferenceX's GSM8K floor.
thresholds:
  - { metric: accuracy, at: { task: gsm8k }, min: 0.90 }
