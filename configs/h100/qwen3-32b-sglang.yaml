extends: _qwen3-32b.yaml
name: qwen3-32b-sglang

model: { container: dynamo-sglang }
engine: sglang

roles:
  prefill:
    args: &engine
      served-model-name: Qwen/Qwen3-32B
      tensor-parallel-size: 2
      context-length: 16384
      disaggregation-transfer-backend: nixl
      disable-radix-cache: true
      mem-fraction-static: 0.85
  decode:
    args: *engine

test:
  tags: [nightly, sglang]
