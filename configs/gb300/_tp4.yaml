# One tensor-parallel worker a role. 2 nodes.
extends: _dsv4-pro-sglang.yaml

roles:
  prefill:
    args: &engine
      moe-runner-backend: flashinfer_mxfp4
      disable-flashinfer-autotune: true
      chunked-prefill-size: 8192
      cuda-graph-max-bs: 128
      max-running-requests: 128
  decode:
    args: *engine
