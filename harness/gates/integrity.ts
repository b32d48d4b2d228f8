import type { Result } from "../metrics/result.ts";
import type { Expectation } from "../model/plan.ts";
import type { Cause, Check } from "../model/verdict.ts";
import { figure } from "./figures.ts";

export const CLIENT_LIMITED = "client_limited";
/** One of these may be 0 in a healthy result, as RDMA's is within one NVLink domain, but not all. */
const RATE = /^\w*(throughput|bandwidth)\w*$/;

/** What a job left for one expectation. */
export interface Found {
  expectation: Expectation;
  results: Result[];
  /** Files that are missing, cut short or at odds with the plan. */
  faults: string[];
  /** Says that the figures are the client's own limit, and why. */
  clientLimit?: string;
}

/** The figures of a client that fell behind are not the servers': too low a throughput, or too light a load. */
export function clientLimitedCause(found: Found[], checks: Check[]): Cause | undefined {
  const lines = found.flatMap(({ expectation, clientLimit }) =>
    clientLimit ? `${expectation.label}: ${clientLimit}` : [],
  );
  if (lines.length === 0) return undefined;
  const message = [...lines, ...checks.flatMap((check) => (check.ok ? [] : check.message))].join("\n");
  return { class: CLIENT_LIMITED, message, hint: "These figures are not the servers', so they were not judged." };
}

/** Whether the figures can be believed at all: a run in which nothing worked has excellent latencies. */
export function checkIntegrity({ expectation, results, faults }: Found, maxErrorRate: number): Check[] {
  const unreadable = faults.map((fault): Check => {
    const message = `${expectation.label}: ${fault}`;
    return {
      metric: "results",
      at: expectation.point,
      value: null,
      limit: null,
      source: "integrity",
      ok: false,
      message,
    };
  });
  return [...unreadable, ...results.flatMap((result) => checkResult(result, expectation, maxErrorRate))];
}

function checkResult({ point, metrics }: Result, expectation: Expectation, maxErrorRate: number): Check[] {
  const checks: Check[] = [];
  const atLeast = (metric: string, value: number, limit: number, message: string): void => {
    const ok = value >= limit;
    const text = `${expectation.label}: ${message}`;
    checks.push({ metric, at: point, value, limit, bound: "min", source: "integrity", ok, message: text });
  };

  const { failed, samples, output_tokens: tokens, mean_output_length: length } = metrics;
  // When every request fails, aiperf states the failures alone.
  const completed = metrics.completed ?? (failed ? Math.max(0, (samples ?? metrics.requested ?? 0) - failed) : samples);
  if (completed !== undefined) {
    const sent = Math.max(expectation.requests ?? 0, metrics.requested ?? 0, completed + (failed ?? 0));
    const needed = Math.max(1, Math.ceil(sent * (1 - maxErrorRate) - 1e-9));
    const allowance = maxErrorRate > 0 ? `; test.max_error_rate needs ${needed}` : "";
    atLeast("completed", completed, needed, `${completed} of ${sent} requests completed${allowance}`);
    if (completed === 0) return checks;
  }

  if (tokens !== undefined) atLeast("output_tokens", tokens, 1, `${tokens} output tokens came back`);
  else if (metrics.output_throughput === 0)
    atLeast("output_throughput", 0, Number.MIN_VALUE, "no output tokens came back");
  if (length !== undefined && expectation.minOutputLength !== undefined) {
    const message = `answers had ${figure(length)} tokens on average, of at least ${expectation.minOutputLength} asked for`;
    atLeast("mean_output_length", length, expectation.minOutputLength, message);
  }
  if (metrics.bandwidth_gb_s === 0) atLeast("bandwidth_gb_s", 0, Number.MIN_VALUE, "no data was moved");
  const rates = Object.keys(metrics).filter((name) => RATE.test(name));
  if (rates[0] && rates.every((name) => metrics[name] === 0) && checks.every((check) => check.ok)) {
    atLeast(rates[0], 0, Number.MIN_VALUE, `${rates[0]} is 0, so no work was done`);
  }
  if (Object.keys(metrics).length === 0) atLeast("metrics", 0, 1, "the result holds no figure");
  return checks;
}
