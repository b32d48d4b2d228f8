// Inputs written for these tests, in each tool's layout. The figures are made up.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseResultFile } from "../../harness/parsers/index.ts";

const root = mkdtempSync(join(tmpdir(), "disagg-samples-"));
/** For the `afterAll` of each file that saves any. */
export const removeSamples = () => rmSync(root, { recursive: true, force: true });

export function save(content, name = "out.log") {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return path;
}

export const parse = (content, name?, patterns?) => parseResultFile(save(content, name), patterns);
export const resultsOf = async (content, name?, patterns?) => (await parse(content, name, patterns)).results;

export const SERVING = {
  num_prompts: 80,
  request_rate: "inf",
  max_concurrency: 8,
  duration: 4,
  completed: 80,
  total_output_tokens: 8000,
  output_throughput: 2000,
  median_ttft_ms: 31.5,
  "p99.9_e2el_ms": 900,
};

export const block = (concurrency = 8, throughput = "2,000.50") => `Maximum request concurrency: ${concurrency}
============ Serving Benchmark Result ============
Successful requests:                     80
Total generated tokens:                  8000
Total generated tokens (retokenized):    7990
Peak output token throughput (tok/s):    9999.00
Output token throughput (tok/s):         ${throughput}
Concurrency:                             7.20
---------------Time to First Token----------------
Median TTFT (ms):                        31.50
P99.9 E2E Latency (ms):                  900.00
==================================================
`;

export const AIPERF = {
  request_throughput: { unit: "requests/sec", avg: 5 },
  request_latency: { unit: "sec", avg: 1.5, p99: 2, count: 20 },
  request_count: { unit: "requests", avg: 20 },
  inter_token_latency: { unit: "ns", avg: 4e6, p50: null },
  warmup_metrics: { request_throughput: { unit: "requests/sec", avg: 1 } },
  input_config: {
    phases: [
      { name: "warmup", concurrency: 1, requests: 2 },
      { name: "profiling", concurrency: 4, requests: 20 },
    ],
  },
  was_cancelled: false,
  error_summary: [],
};

export const CSV = `Metric,avg,min,p50,p99
Request Latency (ms),"1,500.00",900.25,"1,400.10","2,000.00"
Request Latency (error-adjusted) (ms),1.00,1.00,1.00,1.00
Inter Token Latency (ms),4.00,3.00,,5.25

Metric,Value
Output Token Throughput (tokens/sec),1234.56
Request Count,20.00
Request Throughput (requests/sec),5.25
`;

export const TABLE = `     NVIDIA AIPerf | LLM Metrics
┏━━━━━━━━━━━━━━━━━━━━━━━━━┳━━━━━━━━━━┳━━━━━━━━━━┓
┃                  Metric ┃      avg ┃      p99 ┃
┡━━━━━━━━━━━━━━━━━━━━━━━━━╇━━━━━━━━━━╇━━━━━━━━━━┩
│    Request Latency (ms) │ 1,500.00 │ 2,000.00 │
│ Output Token Throughput │   250.00 │   260.00 │
│                Per User │          │          │
│       (tokens/sec/user) │          │          │
│ Output Token Throughput │ 1,234.56 │      N/A │
│            (tokens/sec) │          │          │
│      Request Throughput │     5.25 │      N/A │
│          (requests/sec) │          │          │
└─────────────────────────┴──────────┴──────────┘

CLI Command: aiperf profile --warmup-concurrency 1 --concurrency
4 --streaming
Benchmark Duration: 3.81 sec
`;

export const LM_TABLE = `|  Tasks  |Version|Filter|n-shot| Metric |   |Value|   |Stderr|
|---------|------:|------|-----:|--------|---|----:|---|-----:|
|quiz     |      1|none  |      |acc     |↑  | 0.50|±  |  0.02|
| - birds |      1|none  |     0|acc_norm|↑  | 0.70|±  |   N/A|
|         |       |none  |     0|acc     |↑  | 0.60|±  |   N/A|

|Groups|Version|Filter|n-shot|Metric|   |Value|   |Stderr|
|------|------:|------|------|------|---|----:|---|-----:|
|quiz  |      1|none  |      |acc   |↑  | 0.50|±  |  0.02|
`;

export const REPEATS = `Repeat: 2, mean: 0.750
Scores: ['0.700', '0.800']
Writing results to /tmp/longbench_v2_org_model.json
Total latency: 12.000 s
Score: 0.800
`;

export const NEMO_TABLE = `------------- aime25 -------------
evaluation_mode  | num_entries | symbolic_correct | no_answer
pass@1[avg-of-4] | 30          | 50.00% ± 1.00%   | 0.00%
`;
