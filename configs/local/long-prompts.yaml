# Long prompts and short answers, so that prefill and the KV hand-off dominate.
extends: _simulator.yaml
name: long-prompts

roles:
  prefill: { nodes: 1, workers: 2 }
  decode: { nodes: 1, workers: 1 }

benchmark: { type: sa-bench, isl: 4096, osl: 8, concurrencies: [2], num_prompts_mult: 4, num_warmup_mult: 1 }

# The model gives about 120 ms to the first token.
thresholds:
  - { metric: ttft_ms.p50, max: 1000 }
