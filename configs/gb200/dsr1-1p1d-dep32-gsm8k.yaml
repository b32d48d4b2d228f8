# Accuracy has its own job: the load tests' max_seq_len leaves a reasoning model no room to answer.
extends: _dep32-batch4.yaml
name: dsr1-1p1d-dep32-gsm8k

roles:
  prefill:
    args: { max_seq_len: 16384 }
  decode:
    args: { max_seq_len: 16384 }

benchmark: { type: gsm8k, max_tokens: 12288, num_threads: 128 }

# Source: InferenceX's GSM8K floor for DeepSeek-R1.
thresholds:
  - { metric: accuracy, at: { task: gsm8k }, min: 0.91 }
