# One prefill and two decode workers under load. To see a regression caught, add
#   --set roles.decode.args.decode_ms=60
extends: _simulator.yaml
name: disagg

roles:
  prefill: { nodes: 1, workers: 1 }
  decode:
    nodes: 1
    workers: 2
    args: { decode_ms: 10 }

benchmark: { type: sa-bench, isl: 256, osl: 32, concurrencies: [2, 8], num_prompts_mult: 3, num_warmup_mult: 1 }

# The model gives about 10 ms a token and 700 tokens a second. The limits leave room for a busy laptop.
thresholds:
  - { metric: tpot_ms.p50, max: 30 }
  - { metric: ttft_ms.p50, max: 1000 }
  - { metric: output_throughput, at: { concurrency: 8 }, min: 180 }
