// Stands in for TensorRT-LLM's programs: each saves how it was started, and then does the least that its caller needs.
const { appendFileSync, mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { hostname } = require("node:os");

const argv = process.argv.slice(2);
const flag = (name) => argv[argv.indexOf(`--${name}`) + 1];
const record = (more) =>
  appendFileSync("/logs/calls.jsonl", `${JSON.stringify({ host: hostname(), argv, env: process.env, ...more })}\n`);

function serve(port, onRequest = () => {}) {
  createServer(async (request, response) => {
    await onRequest(new URL(request.url, "http://localhost"));
    response.end('{"choices": [{"text": "ok"}]}');
  }).listen(port);
}

function worker() {
  record({ file: readFileSync(flag("config"), "utf8") });
  if (process.env.SLURM_PROCID !== "0") return setInterval(() => {}, 60_000);
  let iteration = 0;
  serve(Number(flag("port")), ({ searchParams }) => {
    for (let step = 0; searchParams.has("time") && step < 10; step++) {
      console.log(`iter = ${iteration++}, global_rank = 0, prev_device_step_time = ${searchParams.get("time")}ms`);
    }
  });
}

function server() {
  const file = readFileSync(flag("config"), "utf8");
  record({ file });
  const decoders = file.split("generation_servers")[1].match(/[\d.]+:\d+/g);
  const port = Number(/^"?port"?: "?(\d+)/m.exec(file)[1]);
  serve(port, ({ search }) => Promise.all(decoders.map((address) => fetch(`http://${address}/${search}`))));
}

async function client() {
  record();
  if (!argv.includes("--save-result")) return;
  const [concurrency, requests] = [flag("max-concurrency"), flag("num-prompts")].map(Number);
  await fetch(`http://${flag("host")}:${flag("port")}/?time=${concurrency}`);
  const ttft = Number(process.env.STAND_IN_TTFT ?? 100);
  const result = {
    ...{ max_concurrency: concurrency, num_prompts: requests, completed: requests, duration: 1 },
    ...{ total_input_tokens: 64 * requests, total_output_tokens: 8 * requests },
    ...{ request_throughput: requests, output_throughput: 8 * requests, total_token_throughput: 72 * requests },
    ...{ mean_ttft_ms: ttft, median_ttft_ms: ttft, median_tpot_ms: 5, median_e2el_ms: 400 },
  };
  writeFileSync(`${flag("result-dir")}/${flag("result-filename")}`, JSON.stringify(result));
  console.log(`Hit rate: 0.${concurrency}`);
}

function evaluator() {
  record({ file: readFileSync(`${flag("include_path")}/task.yaml`, "utf8") });
  const scores = { gsm8k: { "exact_match,flexible-extract": 0.94 } };
  mkdirSync(flag("output_path"), { recursive: true });
  const result = { results: scores, "n-samples": { gsm8k: { effective: 1319 } } };
  writeFileSync(`${flag("output_path")}/results_1.json`, JSON.stringify(result));
}

if (argv[0] === "lm_eval") evaluator();
else if (argv[1] === "disaggregated") server();
else if (argv.includes("trtllm-serve")) worker();
else if (argv.some((word) => word.includes("benchmark_serving"))) void client();
else if (argv.includes("pip")) record();
