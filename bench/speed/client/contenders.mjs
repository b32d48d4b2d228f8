// Three clients that put the same load on the paced server.
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CHECKOUT, inScratch, SERVICES, Unavailable } from "../../measure.mjs";
import { runSampled } from "./cpu-samples.mjs";

const INPUT_LENGTH = 128;

/**
 * With `together`, the server writes no token until all the streams are open.
 * @typedef {{ streams: number, requests: number, length: number, ttftMs: number, tpotMs: number, together?: boolean }} Load
 */

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const flagsOf = (values) => Object.entries(values).flatMap(([name, value]) => [`--${name}`, String(value)]);
const readResult = (file) => ({ result: JSON.parse(readFileSync(file, "utf8")), reportedAt: statSync(file).mtimeMs });

/** Throws unless aiperf can be run. */
export function requireAiperf() {
  if (["aiperf", "tokenizer"].every((name) => existsSync(join(SERVICES, name, ".installed")))) return;
  throw new Unavailable("needs aiperf and a tokenizer (run scripts/install-services)");
}

/** @param {Load} load */
export function builtIn(load) {
  return againstPacedServer({ ...load, trials: 1 }, async (port, folder) => {
    const flags = flagsOf({
      ...{ host: "127.0.0.1", port, model: "paced", "result-dir": folder, "result-filename": "result.json" },
      ...{ "max-concurrency": load.streams, "num-prompts": load.requests },
      ...{ "random-input-len": INPUT_LENGTH, "random-output-len": load.length },
    });
    const ran = await runSampled(process.execPath, [join(CHECKOUT, "dist/agents/client.mjs"), ...flags]);
    const { result, reportedAt } = readResult(join(folder, "result.json"));
    return {
      ...ran,
      tokens: result.total_output_tokens,
      reportedAt,
      throughput: result.output_throughput,
      ttftMs: result.median_ttft_ms,
      tpotMs: result.median_tpot_ms,
    };
  });
}

/** @param {Load} load */
export function aiperf(load) {
  return againstPacedServer({ ...load, trials: 0 }, async (port, folder) => {
    const flags = flagsOf({
      ...{ url: `http://127.0.0.1:${port}`, model: "paced", "endpoint-type": "completions", "artifact-dir": folder },
      ...{ concurrency: load.streams, "request-count": load.requests, isl: INPUT_LENGTH, osl: load.length },
      ...{ tokenizer: join(SERVICES, "tokenizer"), ui: "none", "export-level": "summary" },
    });
    // Its cheapest way to measure: it tokenizes no answer, and samples nothing else.
    const switches = ["--streaming", "--use-server-token-count", "--no-gpu-telemetry", "--no-server-metrics"];
    // A worker opens 2,500 connections unless told otherwise, and on two cores there is one worker.
    const env = { AIPERF_HTTP_CONNECTION_LIMIT: "65000", HF_HUB_DISABLE_TELEMETRY: "1", DO_NOT_TRACK: "1" };
    const program = join(SERVICES, "aiperf/bin/aiperf");
    const ran = await runSampled(program, ["profile", ...flags, ...switches], { cwd: folder, env });
    const { result, reportedAt } = readResult(join(folder, "profile_export_aiperf.json"));
    return {
      ...ran,
      tokens: result.total_osl.avg,
      reportedAt,
      throughput: result.output_token_throughput.avg,
      ttftMs: result.time_to_first_token.p50,
      tpotMs: result.inter_token_latency.p50,
    };
  });
}

/** @param {Load} load */
export function bare(load) {
  return againstPacedServer({ ...load, trials: 0 }, async (port) => {
    const args = [port, load.streams, load.requests, load.length].map(String);
    const ran = await runSampled(process.execPath, [beside("bare.mjs"), ...args]);
    return { ...ran, ...JSON.parse(ran.stdout) };
  });
}

/** What a client saw of a fresh server, with that server's own account as `truth`. */
async function againstPacedServer(load, runClient) {
  const server = fork(beside("paced-server.mjs"), [JSON.stringify(load)]);
  try {
    const [port] = await once(server, "message");
    const seen = await inScratch((folder) => runClient(port, folder));
    server.send("account");
    const [truth] = await once(server, "message");
    const asked = load.requests * load.length;
    if (seen.tokens !== asked || truth.tokens !== asked) {
      throw new Error(`of ${asked} tokens, the server wrote ${truth.tokens} and the client counted ${seen.tokens}`);
    }
    return { ...seen, truth };
  } finally {
    server.kill();
  }
}
