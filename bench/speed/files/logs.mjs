// A long job's logs: three engines and a frontend, with alarming lines that mean nothing, and one fault at the very end.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { randomSource } from "../../detection/noise.mjs";

/** So many lines of each log are made up, and then repeated. */
const BLOCK_LINES = 20_000;
const FAULT = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.50 GiB.\n";

const random = randomSource(1).uniform;
const upTo = (most) => Math.floor(random() * most);
const time = () => new Date(Date.UTC(2026, 7, 1) + upTo(8.64e7)).toISOString();
const id = () => Array.from({ length: 4 }, () => upTo(2 ** 32).toString(16)).join("-");
const traced = (level, words) =>
  `\x1b[2m${time()}\x1b[0m \x1b[32m${level}\x1b[0m \x1b[2mdynamo_llm::http::service\x1b[0m: ${words}`;

/** Each kind of line, after its share in a hundred. */
const LOGS = {
  "frontend.out": [
    [
      55,
      () =>
        traced("INFO", `request completed request_id=${id()} model=model status=success elapsed_ms=${upTo(30_000)}`),
    ],
    [40, () => traced("INFO", `Selected worker ${upTo(1e12)}, logit: ${random()}, cached blocks: ${upTo(64)}`)],
    [
      5,
      () =>
        traced("WARN", `Failed to send a response, as the client has gone: request_id=${id()} error=channel closed`),
    ],
  ],
  "node01_prefill_w0.out": [
    [
      80,
      () =>
        `[08/01/2026-02:00:00] [TRT-LLM] [RANK ${upTo(4)}] [I] iter = ${upTo(1e6)}, host_step_time = ${random() * 90}ms, prev_device_step_time = ${random() * 90}ms, num_scheduled_requests: ${upTo(16)}, states = {'num_ctx_requests': ${upTo(16)}, 'num_ctx_tokens': ${upTo(8192)}}`,
    ],
    [
      18,
      () =>
        `node01:${upTo(9999)}:${upTo(9999)} [${upTo(4)}] NCCL INFO Channel ${upTo(32)}/0 : 0[0] -> 1[1] via P2P/MNNVL`,
    ],
    [
      2,
      () =>
        `[${random() * 1e9}] [node01:${upTo(9999)}:0] ucp_worker.c:1903 UCX  INFO  ep_cfg[${upTo(9)}]: rma(cuda_ipc/cuda)`,
    ],
  ],
  "node02_agg_w0.out": [
    [
      30,
      () =>
        `(APIServer pid=${upTo(9999)}) INFO 08-01 02:00:00 [loggers.py:127] Engine 000: Avg prompt throughput: ${upTo(9e4)} tokens/s, Running: ${upTo(512)} reqs, GPU KV cache usage: ${upTo(100)}%`,
    ],
    [
      65,
      () => `(APIServer pid=${upTo(9999)}) INFO:     10.0.0.1:${upTo(65_536)} - "POST /v1/completions HTTP/1.1" 200 OK`,
    ],
    [
      3,
      () =>
        `(APIServer pid=${upTo(9999)}) INFO 08-01 02:00:00 [logger.py:40] Received request cmpl-${id()}: prompt: 'Why do I get RuntimeError: CUDA out of memory?', params: SamplingParams(n=1, temperature=0.0)`,
    ],
    [
      2,
      () =>
        `Capturing CUDA graphs:  50%|█████     | 1/2\rCapturing CUDA graphs: 100%|██████████| 2/2 [00:01<00:00, ${upTo(9)}it/s]`,
    ],
  ],
  "node03_decode_w0.out": [
    [
      95,
      () =>
        `[${time()} DP${upTo(32)} TP${upTo(32)}] Decode batch, #running-req: ${upTo(512)}, #token: ${upTo(1e6)}, token usage: ${random().toFixed(2)}, #transfer-req: ${upTo(9)}, cuda graph: True, gen throughput (token/s): ${upTo(9000)}, #queue-req: ${upTo(9)}`,
    ],
    [
      5,
      () =>
        `[${time()} DP${upTo(32)} TP${upTo(32)}] KV cache pool is full. Retract requests. #retracted_reqs: ${upTo(9)}`,
    ],
  ],
};

/** Gives the files, and what triage should find in them. */
export function writeLogs(folder, bytes) {
  const logs = Object.entries(LOGS).map(([name, kinds]) => {
    const makers = kinds.flatMap(([share, make]) => Array(share).fill(make));
    const block = Buffer.from(Array.from({ length: BLOCK_LINES }, () => `${makers[upTo(makers.length)]()}\n`).join(""));
    const blocks = Math.ceil(bytes / Object.keys(LOGS).length / block.length);
    const file = join(folder, name);
    for (let written = 0; written < blocks; written++) appendFileSync(file, block);
    return { file, lines: blocks * BLOCK_LINES };
  });
  const { file, lines } = logs.at(-1);
  appendFileSync(file, FAULT);
  return { files: logs.map((log) => log.file), fault: { class: "gpu_oom", file, line: lines + 1 } };
}
