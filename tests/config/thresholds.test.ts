import { expect, test } from "vitest";
import { caseOf, errorsOf, indent, matching, SIMULATOR, validCases, warningsOf } from "../dialects/load.ts";

test("reads every form, with its line", () => {
  const { thresholds } = caseOf(`${SIMULATOR}thresholds:
  - {metric: output_throughput, at: {concurrency: 2}, reference: 100, tolerance: 5%}
  - {metric: ttft_ms.p99, reference: 10, tolerance: 2, when: {cluster: "e*"}}
  - {metric: accuracy, reference: 0.9, hypothesis: {sigma: 0.3}}
  - {metric: output_throughput, min: 0, best_within: [{metric: tpot_ms.p50, max: 20}]}`);
  expect(thresholds).toMatchObject([
    { at: { concurrency: 2 }, tolerance: { fraction: 0.05 }, location: { line: 6 } },
    { tolerance: { absolute: 2 }, cluster: "e*" },
    { hypothesis: { alpha: 0.05, beta: 0.2, sigma: 0.3 } },
    { min: 0, bestWithin: [{ metric: "tpot_ms.p50", max: 20 }], location: { line: 9 } },
  ]);
});

test.each([
  ["{metric: output_thruput, min: 1}", /Did you mean output_throughput\?/],
  ["{metric: ttft_ms, max: 1}", /Name a statistic/],
  ["{metric: accuracy}", /has no limit/],
  ["{min: 1}", /thresholds\[0\].metric is required/],
  ["{metric: accuracy, min: 2, max: 1}", /above max/],
  ["{metric: accuracy, min: high}", /expected a number/],
  ["{metric: accuracy, min: .nan}", /expected a number/],
  ["{metric: accuracy, mn: 1}", /Did you mean thresholds\[0\].min\?/],
  ["{metric: accuracy, reference: 1}", /needs a tolerance/],
  ["{metric: accuracy, min: 1, tolerance: 1%}", /needs a reference/],
  ["{metric: accuracy, reference: 1, tolerance: -1%}", /expected a percentage/],
  ["{metric: accuracy, reference: 1, tolerance: 1%, hypothesis: true}", /not both/],
  ["{metric: accuracy, reference: 0.9, tolerance: 5}", /would let even 0 pass.*5%/],
  ["{metric: output_throughput, reference: 900, tolerance: 100%}", /would let even 0 pass/],
  ["{metric: input_tokens, reference: 1, tolerance: 1%}", /neither higher nor lower/],
  ["{metric: accuracy, min: 1, best_within: [{metric: accuracy}]}", /best_within\[0\] has no limit/],
  ["{metric: accuracy, min: 1, when: {variant: fast}}", /no variant matches fast/],
])("refuses %s, once", (entry, message) => {
  expect(errorsOf(`${SIMULATOR}thresholds: [${entry}]`)).toEqual(matching(message));
});

test("thresholds accumulate, and only the same one is replaced", () => {
  const files = {
    "_a.yaml": `${SIMULATOR}thresholds: [{metric: accuracy, min: 1}, {metric: accuracy, at: {task: a, filter: b}, min: 2}]`,
  };
  const wrapper = "extends: _a.yaml\nthresholds: [{metric: accuracy, at: {filter: b, task: a}, min: 3}]";
  expect(caseOf(wrapper, { files }).thresholds.map(({ min }) => min)).toEqual([1, 3]);
  expect(caseOf("extends: _a.yaml\nthresholds: null", { files }).thresholds).toEqual([]);
});

test("a threshold that is replaced in its own list gives a warning", () => {
  const text = `${SIMULATOR}thresholds: [{metric: accuracy, min: 0}, {metric: accuracy, max: 1}]`;
  expect(warningsOf(text)).toEqual(matching(/thresholds\[0\] has no effect/));
});

test("when.variant picks variants, also in the stored config and under a selector", () => {
  const text = `base:\n${indent(SIMULATOR)}override_fast: {}\noverride_slow: {}
thresholds: [{metric: accuracy, min: 1}, {metric: accuracy, min: 2, when: {variant: "*fast"}}]`;
  const limits = ({ thresholds }) => thresholds.map(({ min }) => min);
  const cases = validCases(text);
  expect(cases.map(limits)).toEqual([[1, 2], [1]]);
  expect(cases.map(({ source }) => limits(caseOf(source.resolved)))).toEqual([[1, 2], [1]]);
  expect(limits(caseOf(text, { selector: "override_slow" }))).toEqual([1]);
});

test("reads the test's own settings", () => {
  const loaded = caseOf(`${SIMULATOR}
resilience: {max_retries: 0, retry_on: [Preempted, EVICTED, oomkilled, node_failure], backoff_initial: 1m, queue_timeout: 2h}
test: {max_error_rate: 1%, waive: {reason: 123, until: 2030-01-15}, requires_env: N, scheduler: local}`);
  expect(loaded).toMatchObject({
    resilience: {
      maxRetries: 0,
      retryOn: ["preempted", "host_oom", "node_failure"],
      backoffInitialSeconds: 60,
      queueTimeoutSeconds: 7200,
    },
    maxErrorRate: 0.01,
    waiver: { reason: "123", until: "2030-01-15" },
    requiresEnv: ["N"],
    scheduler: "local",
  });
});

test.each([
  ["test: {waive: {reason: r, until: 2030-02-30}}", /no day 2030-02-30/],
  ["test: {waive: {until: 2030-02-03}}", /reason is required/],
  ["test: {max_error_rate: 1}", /ambiguous/],
  ["test: {headline_metrics: [acuracy]}", /Did you mean accuracy/],
  ["resilience: {retry_on: [preemted]}", /Did you mean preempted/],
  ["resilience: {backoff_max: soon}", /a duration/],
])("refuses %s", (text, message) => {
  expect(errorsOf(SIMULATOR + text)).toEqual(matching(message));
});
