# A short load, then arithmetic questions on the same servers. To see accuracy fall while the load's
# figures stay healthy, damage the KV hand-off:
#   --set roles.decode.args.kv_corruption=0.5
extends: _simulator.yaml
name: accuracy

roles:
  prefill: { nodes: 1, workers: 1 }
  decode: { nodes: 1, workers: 1 }

benchmark: { type: sa-bench, isl: 128, osl: 16, concurrencies: [4], num_prompts_mult: 3, num_warmup_mult: 1 }
accuracy: [{ type: gsm8k, num_examples: 64, num_threads: 32 }]

thresholds:
  - { metric: tpot_ms.p50, max: 30 }
  - { metric: accuracy, at: { task: gsm8k }, min: 0.9 }
