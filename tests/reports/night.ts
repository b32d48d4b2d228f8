// Stored results of invented runs.
import { withDerived } from "../../harness/metrics/derive.ts";
import { trendOf } from "../../harness/run/trend.ts";

const START = Date.parse("2027-01-15T02:00:00Z");
const GPUS = { prefill: 4, decode: 8, agg: 0 };
const minute = (count) => new Date(START + count * 60_000).toISOString();

/** Markup, a formula, a control character and half of a surrogate pair. */
export const HOSTILE =
  '=1+1 </script><img src=x onerror="window.broken=1"> <!--<script> ]]> &amp; `a` ``` | *b* _c_ [d](e) ~f~ $g$ \\ \x07 \ud83d';

export function attempt(keys = {}, from = 0) {
  return {
    ...{ jobId: "41", state: "COMPLETED", dir: "/runs/jobs/a/attempt-1", nodes: ["node01", "node02"], gpuHours: 6 },
    submittedAt: minute(from),
    startedAt: minute(from + 5),
    benchmarkAt: minute(from + 15),
    endedAt: minute(from + 35),
    ...keys,
  };
}

export function verdict(id, keys = {}) {
  const results = [{ point: { concurrency: 8 }, metrics: { output_throughput: 200 } }];
  const measured = { attempts: [attempt()], results, checks: [], simulated: false, gpuHours: 6, notes: [] };
  return { id, kind: "serving", status: "passed", ...measured, ...keys };
}

export function regressed(id, metric, value, limit, keys = {}) {
  const message = `${metric} is ${value}, below the minimum of ${limit}`;
  const checks = [{ metric, at: {}, value, limit, bound: "min", source: "threshold", ok: false, message }];
  const results = [{ point: {}, metrics: { [metric]: value } }];
  return verdict(id, { status: "regressed", cause: { class: "threshold", message }, results, checks, ...keys });
}

export function failed(id, text, keys = {}) {
  const file = "/runs/jobs/a/attempt-1/decode.out";
  const cause = { class: "gpu_oom", message: text, hint: text, evidence: { file, line: 42, text } };
  const excerpt = { file, firstLine: 40, lines: ["loading weights", "capturing graphs", text, "exiting"] };
  const attempts = [attempt({ state: "FAILED", cause, excerpt, benchmarkAt: undefined })];
  return verdict(id, { status: "failed", cause, attempts, results: [], ...keys });
}

/** A sweep with 45 earlier nights, whose throughput was lower by a fifth on the last `redNights`, this one included. */
export function sweep(id, redNights = 0, keys = {}) {
  const measure = (night) =>
    [8, 32, 128, 512].map((concurrency) => {
      const slow = (night > 45 - redNights ? 1.25 : 1) * (1 + Math.sin(night * 7) / 200);
      const [tpot, ttft] = [(8 + concurrency / 20) * slow, 200 + concurrency * 3];
      const metrics = { output_throughput: (concurrency * 1000) / tpot, "tpot_ms.p50": tpot, "ttft_ms.p50": ttft };
      return { point: { concurrency }, metrics };
    });
  const figuresOf = (night) =>
    measure(night).flatMap(({ point, metrics }) =>
      Object.entries(metrics).map(([metric, value]) => {
        const isRed = night > 45 - redNights && metric === "output_throughput";
        return { metric, at: point, samples: [value], regressed: isRed, status: isRed ? "regressed" : "ok" };
      }),
    );
  const past = Array.from({ length: 45 }, (_, night) => ({
    run: { id: `night-${night}`, startedAt: minute((night - 45) * 1440) },
    identity: { "image.name": `engine:${night}` },
    figures: figuresOf(night),
  }));
  const figures = figuresOf(45).map((figure, index) => ({
    ...figure,
    baseline: { level: past[0].figures[index].samples[0], spread: 1, samples: 30, ageDays: 1 },
  }));
  const checks = figures.map(({ metric, at, samples: [value], status, baseline: { level } }) => ({
    ...{
      metric,
      at,
      value,
      reference: level,
      source: "history",
      ok: status === "ok",
      message: `${metric} is ${value}`,
    },
    ...(metric === "output_throughput" ? { bound: "min", limit: level * 0.95 } : { bound: "max", limit: level * 1.3 }),
  }));
  const differences = [{ key: "image.name", before: "engine:42", after: "engine:45" }];
  const lastGood = redNights > 0 ? { run: "night-42", startedAt: minute(-3 * 1440), differences } : undefined;
  return verdict(id, {
    ...(redNights > 0 && { status: "regressed", cause: { class: "history", message: "slower" } }),
    results: measure(45).map((result) => withDerived(result, GPUS)),
    checks,
    history: { cluster: "east", identity: {}, isRecorded: true, figures, lastGood },
    trend: trendOf(figures, past, GPUS),
    ...keys,
  });
}

export function night(tests, run = {}) {
  return {
    format: 1,
    run: {
      ...{ id: "20270115-020000-aaaaaa", scheduler: "slurm", cluster: "east", simulated: false, rehearsal: false },
      ...{ startedAt: minute(0), endedAt: minute(240), images: [], edits: [], labels: {}, track: "main" },
      ...{ gpuHours: tests.reduce((sum, test) => sum + test.gpuHours, 0), flakyNodes: {}, leftBehind: [] },
      ...run,
    },
    tests,
  };
}

/** 500 tests, the worst last. */
export function longNight() {
  const healthy = sweep("");
  const passed = Array.from({ length: 494 }, (_, index) => ({
    ...healthy,
    id: `gb200/model-${index}`,
    attempts: [attempt({ jobId: String(1000 + index) }, Math.floor(index / 20) * 36 + (index % 20))],
  }));
  const sizes = [4096, 65536, 1048576].map((size) => ({
    point: { block_size: size, batch_size: 1 },
    metrics: { bandwidth_gb_s: Math.log2(size), latency_us: size / 1000 },
  }));
  const waiver = { reason: "bug 123", until: "2027-02-01", ageDays: 3, expired: false };
  const tests = [
    ...passed,
    verdict("gb200/waived", { status: "waived", waiver, attempts: [], results: [], gpuHours: 0 }),
    verdict("gb200/mock", { simulated: true }),
    failed("gb200/oom", "CUDA out of memory", { aiAnalysis: { model: "a-model", text: "Lower the batch size." } }),
    failed("gb200/lost", "a node failed", { status: "infra" }),
    regressed("gb200/kvbench", "bandwidth_gb_s", 45, 50, { kind: "ranks", results: sizes }),
    sweep("gb200/dsr1", 3),
  ];
  return night(tests, { flakyNodes: { node07: 3 }, images: ["engine:45"], labels: { commit: "4f2a9c1" } });
}
