# Two workers that each prefill and decode, for comparison with disagg.yaml. It is not in testlist_local.txt.
extends: _simulator.yaml
name: aggregated

roles:
  agg: { nodes: 1, workers: 2 }

benchmark: { type: sa-bench, isl: 256, osl: 32, concurrencies: [8], num_prompts_mult: 3, num_warmup_mult: 1 }

thresholds:
  - { metric: tpot_ms.p50, max: 30 }
  - { metric: output_throughput, min: 180 }
