# DeepSeek-R1-0528 FP4 on GB200: Dynamo with TensorRT-LLM and multi-token prediction (MTP).
# Each prefill worker takes one node; the files that extend this one shape the decode side.
schema: 2

model: { path: dsr1-fp4, container: dynamo-trtllm, precision: fp4 }
resources: { gpu_type: gb200, gpus_per_node: 4 }
slurm: { time_limit: "04:00:00" }

dynamo:
  install: false # test the build in the image
  request_plane: nats
services:
  - { name: etcd, type: etcd, placement: { node: dedicated } }
  - { name: nats, type: nats, placement: { node: dedicated } }
frontend: { type: dynamo, nginx_container: nginx }
observability:
  tachometer: { enabled: false } # on, it needs exporter images

engine:
  type: trtllm
  publish_metrics: false # older Dynamo builds refuse the flag

roles:
  prefill:
    nodes: 1
    workers: 1
    env: &env
      NCCL_GRAPH_MIXING_SUPPORT: "0"
      TRTLLM_ENABLE_PDL: "1"
      TRTLLM_SERVER_DISABLE_GC: "1"
      TRTLLM_WORKER_DISABLE_GC: "1"
    args:
      <<: &engine
        pipeline_parallel_size: 1
        print_iter_log: true
        cache_transceiver_config: { backend: UCX, max_tokens_in_buffer: 16384 }
        nvfp4_gemm_config: { allowed_backends: [cutlass, cublaslt, cutedsl, cuda_core] }
        speculative_config: { decoding_type: MTP, num_nextn_predict_layers: 3 }
      tensor_parallel_size: 4
      moe_expert_parallel_size: 4
      enable_attention_dp: true
      max_batch_size: 16
      max_num_tokens: 16384
      max_seq_len: 2048
      cuda_graph_config: null
      disable_overlap_scheduler: true
      kv_cache_config: { dtype: fp8, enable_block_reuse: false, free_gpu_memory_fraction: 0.6 }
      moe_config: { backend: TRTLLM }
  decode:
    env: *env
    args:
      <<: *engine
      enable_attention_dp: true
      enable_lm_head_tp_in_adp: true
      max_seq_len: 2088
      num_postprocess_workers: 4
      stream_interval: 100
      cuda_graph_config: { enable_padding: true }
      kv_cache_config: { dtype: fp8, enable_block_reuse: false, free_gpu_memory_fraction: 0.6 }
      moe_config: { backend: CUTEDSL, use_low_precision_moe_combine: true }

test:
  tags: [nightly, trtllm]
