# DeepSeek-V4-Pro MXFP4 on GB300: Dynamo with SGLang, and NIXL for the KV hand-off.
# The image needs an SGLang whose NIXL transfer carries the model's state buffers. One that dropped them
# kept its throughput while GSM8K fell to about 0.13, so every job here scores GSM8K.
schema: 2

model: { path: dsv4-pro, container: dsv4-sglang, precision: mxfp4 }
resources: { gpu_type: gb300, gpus_per_node: 4 }
slurm: { time_limit: "04:00:00" }

dynamo:
  source: { pypi: "0.8.0" } # the version in the published recipes; `install: false` tests the image's own
  request_plane: nats
frontend: { type: dynamo, nginx_container: nginx }
observability:
  tachometer: { enabled: false } # on, it needs exporter images

engine: sglang

roles:
  prefill:
    nodes: 1
    workers: 1
    env: &env
      SGLANG_JIT_DEEPGEMM_PRECOMPILE: "0"
    args: &engine
      served-model-name: deepseek-ai/DeepSeek-V4-Pro
      trust-remote-code: true
      tensor-parallel-size: 4
      disaggregation-transfer-backend: nixl
      disable-radix-cache: true
      mem-fraction-static: 0.9
  decode:
    nodes: 1
    workers: 1
    env: *env
    args: *engine

# Source: InferenceX's GSM8K floor.
thresholds:
  - { metric: accuracy, at: { task: gsm8k }, min: 0.90 }

test:
  tags: [nightly, sglang]
