import os from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { UsageError } from "../../support/errors.ts";
import { integerFlag, numberFlag, required } from "../common/flags.ts";

export interface Options {
  url: string;
  model: string;
  requests: number;
  concurrency: number;
  /** Requests a second; Infinity offers them all at once. */
  rate: number;
  inputLength: number;
  outputLength: number;
  rangeRatio: number;
  promptFormat: "ids" | "words";
  seed: number;
  reuseConnections: boolean;
  threads: number;
  slowDown: { servers: string[]; sleepSeconds: number; waitSeconds: number };
  /** Absent for a warm-up. */
  resultFile?: string;
}

/** So many of the fastest streams, at 300 tokens a second, take about half of a core. */
const STREAMS_PER_THREAD = 128;
const MOST_THREADS = 16;

/** Named as sa-bench names them, where it has them. */
const FLAGS = {
  host: { type: "string" },
  port: { type: "string" },
  model: { type: "string" },
  "num-prompts": { type: "string" },
  "max-concurrency": { type: "string" },
  "request-rate": { type: "string", default: "inf" },
  "random-input-len": { type: "string" },
  "random-output-len": { type: "string" },
  "random-range-ratio": { type: "string", default: "1" },
  "prompt-format": { type: "string", default: "ids" },
  seed: { type: "string", default: "0" },
  "reuse-http-connections": { type: "boolean", default: false },
  threads: { type: "string" },
  "slow-down-server": { type: "string", multiple: true },
  "slow-down-sleep-time": { type: "string", default: "1" },
  "slow-down-wait-time": { type: "string", default: "60" },
  "result-dir": { type: "string", default: "." },
  "result-filename": { type: "string" },
} as const;

export function readOptions(args: string[]): Options {
  const { values } = parseArgs({ args, options: FLAGS });
  const promptFormat = values["prompt-format"];
  if (promptFormat !== "ids" && promptFormat !== "words") throw new UsageError("--prompt-format must be ids or words");
  const requests = integerFlag("num-prompts", values["num-prompts"]);
  const concurrency = integerFlag("max-concurrency", values["max-concurrency"]);
  const streams = Math.min(requests, concurrency);
  const threads = values.threads ? integerFlag("threads", values.threads) : threadsFor(streams);
  return {
    url: `http://${required("host", values.host)}:${integerFlag("port", values.port, 1, 65535)}/v1/completions`,
    model: required("model", values.model),
    requests,
    concurrency,
    rate: values["request-rate"] === "inf" ? Infinity : numberFlag("request-rate", values["request-rate"], 1e-6),
    inputLength: integerFlag("random-input-len", values["random-input-len"]),
    outputLength: integerFlag("random-output-len", values["random-output-len"]),
    rangeRatio: numberFlag("random-range-ratio", values["random-range-ratio"], 0, 1),
    promptFormat,
    seed: integerFlag("seed", values.seed, 0),
    reuseConnections: values["reuse-http-connections"],
    threads: Math.min(threads, streams),
    slowDown: {
      servers: values["slow-down-server"] ?? [],
      sleepSeconds: numberFlag("slow-down-sleep-time", values["slow-down-sleep-time"]),
      waitSeconds: numberFlag("slow-down-wait-time", values["slow-down-wait-time"]),
    },
    resultFile: values["result-filename"] && join(values["result-dir"], values["result-filename"]),
  };
}

/** Half of the cores that the step may use are left to the servers, whose node the client often shares. */
function threadsFor(streams: number): number {
  // Before 18.14, Node can only count the whole node's.
  const cores = os.availableParallelism?.() ?? os.cpus().length;
  return Math.min(Math.ceil(streams / STREAMS_PER_THREAD), Math.floor(cores / 2) || 1, MOST_THREADS);
}
