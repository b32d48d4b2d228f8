import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withDerived } from "../../harness/metrics/derive.ts";
import { METRIC_NAMES, metricInfo } from "../../harness/metrics/table.ts";

const derive = (metrics, gpus = {}) =>
  withDerived({ point: {}, metrics }, { prefill: 0, decode: 0, agg: 0, ...gpus }).metrics;

test("any percentile is a metric, in one spelling", () => {
  for (const name of [...METRIC_NAMES, "ttft_ms.p99.9", "itl_ms.max", "tokens_per_user.p5"]) {
    expect(metricInfo(name), name).toBeDefined();
  }
  for (const name of [
    "ttft_ms",
    "ttft_ms.p101",
    "ttft_ms.p99.0",
    "accuracy.p50",
    "tokens_per_user.std",
    "constructor",
  ]) {
    expect(metricInfo(name), name).toBeUndefined();
  }
});

test("the docs list every metric", () => {
  const docs = readFileSync(new URL("../../docs/results.md", import.meta.url), "utf8");
  expect(METRIC_NAMES.filter((name) => !docs.includes(`\`${name.split(".")[0]}`))).toEqual([]);
});

test("per-GPU figures divide by the GPUs that did the work", () => {
  const metrics = { total_throughput: 72000, output_throughput: 36000, "tpot_ms.p50": 20, "tpot_ms.p99": 40 };
  expect(derive(metrics, { prefill: 4, decode: 32 })).toMatchObject({
    total_throughput_per_gpu: 2000,
    output_throughput_per_gpu: 1125,
    input_throughput_per_gpu: 9000,
    tokens_per_user: 50,
    "tokens_per_user.p99": 25,
  });
  expect(derive(metrics, { agg: 8 })).toMatchObject({
    output_throughput_per_gpu: 4500,
    input_throughput_per_gpu: 4500,
  });
});

test.each([
  [{ requested: 10, completed: 9 }, 0.1],
  [{ completed: 3, failed: 1 }, 0.25],
  [{ requested: 10, completed: 5, failed: 0 }, 0.5],
  [{ failed: 20 }, 1],
  [{ completed: 4, failed: 0 }, 0],
  [{ completed: 4 }, undefined],
])("the error rate of %j is %s", (metrics, rate) => {
  expect(derive(metrics).error_rate).toBe(rate);
});

test("nothing unmeasured becomes 0, NaN or Infinity", () => {
  const value = fc.oneof(fc.constant(0), fc.double({ min: 0, noNaN: true, noDefaultInfinity: true }));
  const gpus = fc.record({ prefill: fc.nat(2), decode: fc.nat(2), agg: fc.nat(2) });
  const stated = fc.dictionary(fc.constantFrom(...METRIC_NAMES), value, { minKeys: 15 });
  const property = fc.property(stated, gpus, (metrics, counts) => {
    for (const [name, figure] of Object.entries(derive(metrics, counts))) {
      if (name in metrics) expect(figure).toBe(metrics[name]);
      else expect(metricInfo(name) && Number.isFinite(figure) && (figure > 0 || name === "error_rate")).toBe(true);
    }
  });
  fc.assert(property, { seed: 1 });
});
