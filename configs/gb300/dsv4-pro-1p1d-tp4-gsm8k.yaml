# Accuracy alone: the cheapest check of a new image's KV hand-off.
extends: _tp4.yaml
name: dsv4-pro-1p1d-tp4-gsm8k

slurm: { time_limit: "01:30:00" }
benchmark: { type: gsm8k, num_threads: 128 }

test:
  tags: [premerge, sglang]
