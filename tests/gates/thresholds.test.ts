import { describe, expect, test } from "vitest";
import { checkIntegrity } from "../../harness/gates/integrity.ts";
import { checkThreshold, sampleWarnings } from "../../harness/gates/thresholds.ts";

const at = (concurrency, throughput, tpot) => ({
  point: { concurrency },
  metrics: { output_throughput: throughput, "tpot_ms.p50": tpot },
});
const CURVE = [at(1, 100, 10), at(8, 600, 20), at(64, 2000, 45)];
const verdicts = (threshold, results = CURVE) => checkThreshold(threshold, results).map(({ ok, limit }) => [ok, limit]);
const scored = (accuracy, samples) => [{ point: { task: "t" }, metrics: { accuracy, ...(samples && { samples }) } }];

describe("a threshold", () => {
  test("with no point holds for every result, and passes on its limit", () => {
    expect(verdicts({ metric: "tpot_ms.p50", max: 20 })).toEqual([
      [true, 20],
      [true, 20],
      [false, 20],
    ]);
  });

  test("allows its tolerance in the metric's bad direction only", () => {
    const near = (metric, reference, tolerance) => verdicts({ metric, at: { concurrency: 8 }, reference, tolerance });
    expect(near("output_throughput", 3349, { fraction: 0.05 })).toEqual([[false, 3181.55]]);
    expect(near("output_throughput", 100, { fraction: 0.05 })).toEqual([[true, 95]]);
    expect(near("tpot_ms.p50", 19, { fraction: 0.05 })).toEqual([[false, 19.95]]);
    expect(near("tpot_ms.p50", 19, { absolute: 1 })).toEqual([[true, 20]]);
  });

  test("that matches nothing fails, and says what was measured", () => {
    expect(checkThreshold({ metric: "output_throughput", at: { concurrency: 2 }, min: 1 }, CURVE)).toMatchObject([
      { ok: false, value: null, message: expect.stringContaining("measured: concurrency=1; concurrency=8") },
    ]);
  });

  test("judges the figure of a run that diverged, however large", () => {
    const results = [{ point: {}, metrics: { "logged.perplexity": 2e130 } }];
    expect(checkThreshold({ metric: "logged.perplexity", max: 20 }, results)).toMatchObject([
      { ok: false, message: expect.stringContaining("is 2e+130") },
    ]);
  });

  test("can judge the best throughput that meets a latency limit", () => {
    const best = (max) =>
      checkThreshold({ metric: "output_throughput", min: 500, bestWithin: [{ metric: "tpot_ms.p50", max }] }, CURVE);
    expect(best(20)).toMatchObject([{ ok: true, value: 600, at: { concurrency: 8 } }]);
    expect(best(19)).toMatchObject([{ ok: false, value: 100 }]);
    expect(best(5)).toMatchObject([{ ok: false, message: expect.stringContaining("no point meets tpot_ms.p50 <= 5") }]);
  });
});

describe("the hypothesis test", () => {
  // TensorRT-LLM's formula, on its scale of 0 to 100.
  test.for([
    ["accuracy", 1319, 50, 0.05, 94.54, 91.3375],
    ["accuracy", 198, 50, 0.05, 65, 56.7343],
    ["accuracy", 4096, 50, 0.05, 85, 83.1827],
    ["accuracy", 512, 11.06, 0.002, 30, 28.0105],
    ["accuracy", 1000, 50, 0.05, 74, 70.322],
    ["error_rate", 86, 4.48, 0.01, 7, 8.5893],
  ])(
    "%s of %i samples, sigma %d, alpha %d, reference %d: the limit is %d",
    ([metric, samples, sigma, alpha, reference, limit]) => {
      const threshold = { metric, reference: reference / 100, hypothesis: { alpha, beta: 0.2, sigma: sigma / 100 } };
      const [check] = checkThreshold(threshold, [{ point: {}, metrics: { [metric]: 0.5, samples } }]);
      expect(check.limit * 100).toBeCloseTo(limit, 3);
    },
  );

  const GSM8K = { metric: "accuracy", reference: 0.9454, hypothesis: { alpha: 0.05, beta: 0.2, sigma: 0.5 } };
  test("needs 1,205 right of GSM8K's 1,319, and never assumes a count", () => {
    expect([1205, 1204].map((right) => checkThreshold(GSM8K, scored(right / 1319, 1319))[0].ok)).toEqual([true, false]);
    expect(checkThreshold(GSM8K, scored(1))).toMatchObject([{ ok: false, value: null }]);
  });

  test("warns of a sample too small to show the drop, as a floor does", () => {
    expect(sampleWarnings(GSM8K, scored(0.95, 1319))).toEqual([]);
    expect(sampleWarnings(GSM8K, scored(0.95, 198))).toEqual([expect.stringContaining("a drop of 0.125 or more")]);
    expect(
      [50, 1319].map((samples) => sampleWarnings({ metric: "accuracy", min: 0.9 }, scored(0.94, samples)).length),
    ).toEqual([1, 0]);
  });
});

test.for([
  [{ completed: 100, output_tokens: 5 }, 0, []],
  [{ completed: 99 }, 0, ["completed"]],
  [{ completed: 99 }, 0.01, []],
  [{ completed: 100, failed: 1 }, 0, ["completed"]],
  [{ failed: 100 }, 1, ["completed"]],
  [{ completed: 0, "ttft_ms.p99": 0 }, 1, ["completed"]],
  [{ completed: 100, output_tokens: 0 }, 0, ["output_tokens"]],
  [{ output_throughput: 0 }, 0, ["output_throughput"]],
  [{ completed: 100, output_tokens: 100, mean_output_length: 1 }, 0, ["mean_output_length"]],
  [{ accuracy: 1, samples: 10 }, 0, ["completed"]],
  [{ total_throughput: 0, "ttft_ms.p50": 1 }, 0, ["total_throughput"]],
  [{ request_throughput: 0, output_throughput_per_gpu: 0 }, 0, ["request_throughput"]],
  [{ nvl_bandwidth_gb_s: 0, rdma_bandwidth_gb_s: 0 }, 0, ["nvl_bandwidth_gb_s"]],
  [{ nvl_bandwidth_gb_s: 700, rdma_bandwidth_gb_s: 0 }, 0, []],
  [{ goodput: 0, "logged.throughput": 0 }, 0, []],
  [{}, 0, ["metrics"]],
])("of 100 requests, %o with an error rate of %d allowed breaks %o", ([metrics, maxErrorRate, broken]) => {
  const expectation = { label: "load", point: {}, requests: 100, minOutputLength: 8 };
  const checks = checkIntegrity({ expectation, results: [{ point: {}, metrics }], faults: [] }, maxErrorRate);
  expect(checks.filter((check) => !check.ok).map((check) => check.metric)).toEqual(broken);
});
