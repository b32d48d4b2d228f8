import { describe, expect, it } from "vitest";
import { DEFAULT_RESILIENCE } from "../../harness/model/case.ts";
import { decide } from "../../harness/run/confirm.ts";
import { wobble } from "./nights.ts";

const past = wobble(12, 1000).map((value, night) => ({
  run: { id: `night-${night}`, startedAt: "2026-01-01T00:00:00Z", labels: {} },
  ...{ identity: {}, nodes: ["n9"], figures: [{ metric: "output_throughput", at: {}, samples: [value] }] },
}));
const judging = {
  heading: { id: "a", simulated: false, notes: [] },
  testCase: { id: "a", job: {}, resilience: DEFAULT_RESILIENCE },
  thresholds: [],
  history: {
    ...{ past, name: {}, notes: [], labels: {}, now: 0, hide: (all) => all },
    ...{ definition: () => ({}), digest: () => "", keepDefinition() {}, definitionAt() {} },
  },
  confirm: true,
  hasOtherNodes: true,
  baselineGpus: { prefill: 0, decode: 0, agg: 0 },
};

function job(status, attempt, results = []) {
  const outcome = { status, attempt: { nodes: ["n1"], gpuHours: 1, ...attempt }, results, checks: [], notes: [] };
  return { avoidNodes: status === "measured" ? [] : ["n1"], outcome };
}
const measured = (value) => job("measured", {}, [{ point: {}, metrics: { output_throughput: value } }]);
const broken = (status, name, more) => job(status, { cause: { class: name, message: name }, ...more });

it("asks for other nodes, and for any once those have not come", async () => {
  expect(await decide([measured(940)], judging)).toMatchObject({ kind: "submit", avoidNodes: ["n1"] });
  const waited = [measured(940), broken("infra", "queue_timeout")];
  expect(await decide(waited, judging)).toMatchObject({ kind: "submit", avoidNodes: [] });
  expect(await decide([...waited, measured(955)], judging)).toMatchObject({ kind: "submit", avoidNodes: [] });
});

it("retries a confirmation after a node's fault, and is not green when the retries are spent", async () => {
  const fault = broken("infra", "node_failure", { suspectNodes: ["n2"] });
  expect(await decide([measured(955), fault], judging)).toMatchObject({ avoidNodes: ["n1", "n2"] });
  expect(await decide([measured(955), fault, fault, fault], judging)).toMatchObject({ status: "infra" });
  expect(await decide([measured(700), broken("failed", "gpu_oom")], judging)).toMatchObject({ status: "regressed" });
});

it("decides from one sample without confirm", async () => {
  expect(await decide([measured(700)], { ...judging, confirm: false })).toMatchObject({ status: "regressed" });
});

it("holds a confirmation to the thresholds too", async () => {
  const thresholds = [{ metric: "output_throughput", min: 900 }];
  const verdict = await decide([measured(940), measured(890)], { ...judging, thresholds });
  expect(verdict).toMatchObject({ status: "regressed", cause: { class: "threshold" } });
});

describe("a figure that has always been there", () => {
  const withPoint = past.map((test) => ({
    ...test,
    figures: [...test.figures, { metric: "ttft_ms.p50", at: { concurrency: 64 }, samples: [50] }],
  }));
  const statusOf = async ({ type = "custom", earlier = withPoint, more = [], headlineMetrics, isEdited }) => {
    const testCase = { ...judging.testCase, headlineMetrics, job: { workloads: { benchmark: { type } } } };
    const tonight = job("measured", {}, [...measured(1000).outcome.results, ...more]);
    const history = { ...judging.history, past: earlier };
    return (await decide([tonight], { ...judging, testCase, history, isEdited })).status;
  };
  const accepted = withPoint.with(-1, { ...withPoint.at(-1), acceptance: { acceptedAt: "2026-01-02" } });

  it.each([
    ["is missing with its point", {}, "failed"],
    ["is missing at its point", { type: "aiperf", more: [{ point: { concurrency: 64 }, metrics: {} }] }, "failed"],
    ["is there", { more: [{ point: { concurrency: 64 }, metrics: { "ttft_ms.p50": 50 } }] }, "passed"],
    ["has left the config's concurrencies", { type: "aiperf" }, "passed"],
    ["has left the headline metrics", { headlineMetrics: ["output_throughput"] }, "passed"],
    ["is missing from an experiment", { isEdited: true }, "passed"],
    ["is missing once that is accepted", { earlier: accepted }, "passed"],
    ["was not always there after all", { earlier: withPoint.with(-3, past.at(-3)) }, "passed"],
  ])("%s", async (_name, change, status) => {
    expect(await statusOf(change)).toBe(status);
  });
});

it("fails a test whose bandwidth has fallen to 0, and passes one in which it always was", async () => {
  const testCase = { ...judging.testCase, job: { workloads: { benchmark: { type: "deepep" } } } };
  const tonight = job("measured", {}, [{ point: {}, metrics: { output_throughput: 1000, rdma_bandwidth_gb_s: 0 } }]);
  expect(await decide([tonight], { ...judging, testCase })).toMatchObject({ status: "passed" });

  const rdma = { metric: "rdma_bandwidth_gb_s", at: {}, samples: [40] };
  const history = { ...judging.history, past: past.map((test) => ({ ...test, figures: [...test.figures, rdma] })) };
  expect(await decide([tonight], { ...judging, testCase, history })).toMatchObject({
    status: "failed",
    cause: { message: expect.stringContaining("rdma_bandwidth_gb_s is 0, as it was in none of the last 10 runs") },
  });
});
