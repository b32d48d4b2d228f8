import { expect, it } from "vitest";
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
  history: { past, name: {}, definition: {}, notes: [], labels: {}, now: 0, hide: (all) => all, definitionAt() {} },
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
