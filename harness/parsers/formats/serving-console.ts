import type { Result } from "../../metrics/result.ts";
import { IncompleteResultError } from "../errors.ts";
import type { Found, Line, LineReader, TextFormat } from "../format.ts";
import { demand, loadPoint, measured, statisticOf } from "../values.ts";

const SCALARS = new Map([
  ["successful requests", "completed"],
  ["failed requests", "failed"],
  ["total requests", "requested"],
  ["benchmark duration (s)", "duration_s"],
  ["total input tokens", "input_tokens"],
  ["total generated tokens", "output_tokens"],
  ["request throughput (req/s)", "request_throughput"],
  ["request goodput (req/s)", "goodput"],
  ["output token throughput (tok/s)", "output_throughput"],
  ["total token throughput (tok/s)", "total_throughput"],
]);
const CONCURRENCY = /\bMax(?:imum)? (?:request|reqeuest) concurrency:\s*(.*)/i;
const RATE = /\b(?:Traffic request rate|Request rate configured \(RPS\)):\s*(.*)/i;
const CUT_SHORT = 'a "Serving Benchmark Result" block is cut short: it lacks its closing line of "="';

/** The "Serving Benchmark Result" block of sa-bench, vLLM, TensorRT-LLM and SGLang. */
export const servingConsole: TextFormat = {
  kind: "text",
  cue: /Serving Benchmark Result|request concurrency:|request rate:|with concurrency:|SA-Bench Config:|num_prompts=/i,
  reader: () => new BlockReader(),
};

/** What a client prints before its block, and then the block's rows. */
interface Run {
  concurrency?: string;
  rate?: string;
  prompts?: string;
  rows?: Map<string, string>;
}

class BlockReader implements LineReader {
  /** By rank, since the lines of several tasks interleave. */
  #runs = new Map<string, Run>();
  #blocks: { result: Result; isMeasured: boolean }[] = [];
  // srtctl's wrapper prints a warm-up's block before each measured one, and announces only the latter.
  #wrapper: "unseen" | "running" | "ended" = "unseen";
  #announced = new Map<string, string>();

  read({ text, rank }: Line): void {
    const run = this.#runs.get(rank) ?? {};
    this.#runs.set(rank, run);
    run.concurrency = CONCURRENCY.exec(text)?.[1] ?? run.concurrency;
    run.rate = RATE.exec(text)?.[1] ?? run.rate;
    if (/= ?Serving Benchmark Result ?=/i.test(text)) {
      if (run.rows) throw new IncompleteResultError(CUT_SHORT);
      run.rows = new Map();
    } else if (!run.rows) this.#readPreamble(text, rank, run);
    else if (/(?:^|\s)={20,}$/.test(text)) this.#close(rank, run, run.rows);
    else {
      const [value = "", label = ""] = text.split(/[:\]|]/).reverse();
      const key = label.trim().toLowerCase().replace(/\s+/g, " ");
      if (!run.rows.has(key) && run.rows.size < 1000) run.rows.set(key, value);
    }
  }

  end(): Found[] {
    if ([...this.#runs.values()].some((run) => run.rows)) throw new IncompleteResultError(CUT_SHORT);
    if (this.#blocks.length === 0) return [];
    this.#refuseUnanswered([...this.#announced.values()][0]);
    const blocks = this.#blocks.filter((block) => block.isMeasured || this.#wrapper === "unseen");
    if (blocks.length === 0) throw new IncompleteResultError("the log holds a warm-up, but lacks the measured run");
    return [{ format: "serving-console", results: blocks.map((block) => block.result) }];
  }

  #readPreamble(text: string, rank: string, run: Run): void {
    if (text.includes("Namespace(")) run.prompts = /\bnum_prompts=(\d+)/.exec(text)?.[1];
    // Under `set -x` every message shows twice.
    if (text.startsWith("+")) return;
    const announced = /Running benchmark with concurrency: *(\d+)/.exec(text)?.[1];
    if (announced) {
      this.#refuseUnanswered(this.#blocks.length > 0 ? this.#announced.get(rank) : undefined);
      this.#announced.set(rank, announced);
    }
    if (announced || text.includes("SA-Bench Config:")) this.#wrapper = "running";
    else if (text.includes("SA-Bench complete")) this.#wrapper = "ended";
  }

  #refuseUnanswered(concurrency: string | undefined): void {
    if (concurrency) throw new IncompleteResultError(`the run at concurrency ${concurrency} lacks its result block`);
  }

  #close(rank: string, run: Run, rows: Map<string, string>): void {
    const announcer = this.#announced.has(rank) ? rank : "";
    const announced = this.#announced.get(announcer);
    this.#announced.delete(announcer);
    this.#runs.delete(rank);
    this.#blocks.push({
      result: { point: loadPoint(run.concurrency ?? announced, run.rate), metrics: metricsOf(rows, run.prompts) },
      isMeasured: announced !== undefined || this.#wrapper === "ended",
    });
  }
}

function metricsOf(rows: Map<string, string>, prompts: string | undefined): Result["metrics"] {
  const values: Record<string, string | undefined> = {};
  for (const [label, value] of rows) {
    const [, word = "", latency = ""] = /^(\S+) (ttft|tpot|itl|e2el|e2e latency) \(ms\)$/.exec(label) ?? [];
    const statistic = statisticOf(word);
    const name = statistic ? `${latency.startsWith("e2e") ? "e2e" : latency}_ms.${statistic}` : SCALARS.get(label);
    if (name) values[name] = value;
  }
  // Without a count of failures, only the arguments show that requests were lost. Some SGLang datasets ignore them.
  if (!("failed" in values) && !rows.has("backend")) values.requested ??= prompts;
  const metrics = measured(values);
  demand('a "Serving Benchmark Result" block', metrics, {
    completed: "Successful requests",
    ...("output_tokens" in values
      ? { output_throughput: "Output token throughput" }
      : { request_throughput: "Request throughput" }),
  });
  return metrics;
}
