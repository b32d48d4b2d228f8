# The load behind the published figures: random prompts, 1024 tokens in and 1024 out, in a closed loop.
benchmark: { type: sa-bench, isl: 1024, osl: 1024, random_range_ratio: 0.8, req_rate: inf }
