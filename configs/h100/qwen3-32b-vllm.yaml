extends: _qwen3-32b.yaml
name: qwen3-32b-vllm

model: { container: dynamo-vllm }
engine: { type: vllm, connector: nixl }

roles:
  prefill:
    args: &engine
      served-model-name: Qwen/Qwen3-32B
      tensor-parallel-size: 2
      max-model-len: 16384
      block-size: 64
      no-enable-prefix-caching: true
      gpu-memory-utilization: 0.9
  decode:
    args: *engine

test:
  tags: [nightly, vllm]
