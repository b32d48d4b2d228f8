import { describe, expect, it } from "vitest";
import { describePlan } from "../../harness/plan/describe.ts";
import { attempt, config, matching, ONE_EACH, planned, refusals } from "./planned.ts";

const seats = ({ steps }) =>
  steps.filter((step) => step.gpus).map(({ name, nodes, gpus }) => `${name} ${nodes.join("+")} ${gpus.join("")}`);
const nodesOf = (plan, ...names) => names.map((name) => plan.step(name).nodes.join());
const SINGLE = { enable_multiple_frontends: false };

describe("workers", () => {
  it("are packed in order, and decode starts on a fresh node", () => {
    const plan = planned({ roles: { prefill: { nodes: 2, workers: 3, gpus: 2 }, decode: { nodes: 2, workers: 1 } } });
    expect(seats(plan)).toEqual([
      "prefill_0 node01 01",
      "prefill_1 node01 23",
      "prefill_2 node02 01",
      "decode_0 node03 0123",
      "decode_0_rank1 node04 0123",
    ]);
    expect(plan.step("prefill_1").env.CUDA_VISIBLE_DEVICES).toBe("2,3");
    expect(plan.step("decode_0").env.CUDA_VISIBLE_DEVICES).toBeUndefined();
    expect(plan.plan.workerGpus).toEqual({ prefill: 6, decode: 8, agg: 0 });
  });

  it("share a node when decode is colocated", () => {
    const roles = { prefill: { nodes: 1, workers: 1, gpus: 1 }, decode: { nodes: "colocate", workers: 1, gpus: 2 } };
    expect(seats(planned({ roles }))).toEqual(["prefill_0 node01 0", "decode_0 node01 12"]);
  });

  it("get a node each when spread", () => {
    const plan = planned({ resources: { spread_workers: true }, roles: { agg: { nodes: 2, workers: 2, gpus: 1 } } });
    expect(seats(plan)).toEqual(["agg_0 node01 0", "agg_1 node02 0"]);
  });

  it("shrink the request under vLLM's colocation", () => {
    const roles = { prefill: { nodes: 1, workers: 1, gpus: 2 }, decode: { nodes: 1, workers: 1, gpus: 2 } };
    const plan = planned({ engine: { type: "vllm", allow_prefill_decode_colocation: true }, roles });
    expect([plan.nodes, plan.warnings]).toEqual([1, []]);
  });

  it("of TensorRT-LLM may end on part of a node", () => {
    const plan = planned({ engine: "trtllm", roles: { agg: { nodes: 3, workers: 2 } } });
    const [first, second] = plan.plan.phases.find(({ name }) => name === "workers").steps;
    expect(first.taskNodes).toEqual([0, 0, 0, 0, 1, 1]);
    expect(second.taskNodes).toEqual([2, 2, 2, 2, 1, 1]);
    expect(second.prelude[0]).toMatch(/SLURM_PROCID >= 4.*CUDA_VISIBLE_DEVICES=2,3/);
    expect(plan.step("agg_1").env.MASTER_ADDR).toBe("10.0.0.3");
  });

  it("that leave nodes idle give a warning", () => {
    const { warnings } = planned({ roles: { agg: { nodes: 3, workers: 1, gpus: 4 } } });
    expect(warnings).toEqual(matching(/roles.agg.nodes: the workers use only 1 of the 3 nodes/));
  });

  it.each([
    [
      { prefill: { nodes: 1, workers: 1, gpus: 2 }, decode: { nodes: "colocate", workers: 1, gpus: 4 } },
      /take 2 nodes/,
    ],
    [{ agg: { nodes: 2, workers: 1, gpus: 6 } }, /roles.agg.gpus: .*give it 4 or 8/],
    [{ agg: { nodes: 1, workers: 5 } }, /roles.agg.workers: .*5 workers on 4 GPUs/],
    [{ prefill: { nodes: 1, workers: 1 } }, /expected 1 or more decode workers/],
    [{ ...ONE_EACH, agg: { nodes: 1, workers: 1 } }, /keep one layout/],
    [{ agg: { nodes: 1, workers: 1e9, gpus: 1 } }, /more than the limit/],
  ])("that cannot be placed are refused: %j", (roles, message) => {
    expect(refusals({ roles })).toEqual(matching(message));
  });
});

describe("other parts", () => {
  const dedicated = (benchmark) => ({
    services: ["etcd", "nats"].map((type) => ({ name: type, type, placement: { node: "dedicated" } })),
    frontend: { ...SINGLE, placement: { node: "dedicated" } },
    benchmark: { type: "custom", command: "true", ...benchmark },
  });
  const clientOf = (plan) => plan.role("benchmark")[0].nodes.join();

  it("share the first node when dedicated, or the last if the client is among them", () => {
    expect(nodesOf(planned(dedicated({})), "etcd", "frontend_0", "prefill_0")).toEqual(["node01", "node01", "node02"]);
    const plan = planned(dedicated({ placement: { node: "dedicated" } }));
    expect([...nodesOf(plan, "etcd", "frontend_0", "prefill_0"), clientOf(plan)]).toEqual([
      "node03",
      "node03",
      "node01",
      "node03",
    ]);
  });

  it("can have a node each", () => {
    const plan = planned(dedicated({ placement: { node: "dedicated" }, colocate_with_frontend: false }));
    expect([...nodesOf(plan, "etcd", "frontend_0", "prefill_0"), clientOf(plan)]).toEqual([
      "node01",
      "node02",
      "node03",
      "node05",
    ]);
  });

  it("can sit with decode leaders, and the client is aimed at the frontend's node", () => {
    const plan = planned({
      roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 4, workers: 2 } },
      frontend: { ...SINGLE, placement: { node: "first_decode" } },
      benchmark: { type: "custom", command: "true", placement: { node: "last_decode" } },
    });
    expect([plan.step("frontend_0").nodes[0], clientOf(plan)]).toEqual(["node02", "node04"]);
    expect(plan.role("benchmark")[0].env.SRT_FRONTEND_HOST).toBe("10.0.0.2");
  });
});

describe("a heterogeneous job", () => {
  it("has a component for each role, and no step spans both", () => {
    const plan = planned({
      resources: { het_jobs: true },
      roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 2, workers: 1 } },
      telemetry: { enabled: true, dcgm_exporter: { container_image: "dcgm", port: 9401 } },
    });
    expect(plan.sbatch.map(({ nodes, segment }) => [nodes, segment])).toEqual([
      ["1", "1"],
      ["2", "2"],
    ]);
    expect(plan.role("dcgm_exporter").map(({ nodes, srun }) => [nodes.join(), srun["het-group"]])).toEqual([
      ["node01", "0"],
      ["node02,node03", "1"],
    ]);
  });

  it("is refused where the config asks in vain, but only skipped where the site does", () => {
    expect(refusals({ engine: "vllm", resources: { het_jobs: true } })).toEqual(matching(/needs the sglang engine/));
    expect(planned({ engine: "vllm" }, { site: { use_het_jobs: true } }).sbatch).toHaveLength(1);
  });
});

describe("directives", () => {
  it("leave out --segment on an old Slurm, saying so", () => {
    const plan = planned({}, { supportsSegment: false });
    expect(plan.sbatch[0]).not.toHaveProperty("segment");
    expect(plan.warnings).toEqual(matching(/--segment is left out/));
  });

  it("of the config's own win, with a warning", () => {
    const plan = planned({ sbatch_directives: { "gpus-per-node": "2", exclusive: "", time: "00:10:00" } });
    expect(plan.sbatch[0]).toMatchObject({ "gpus-per-node": "2", exclusive: true, time: "0-00:10:00" });
    expect(plan.warnings).toEqual(matching(/gpus-per-node: replaces --gpus-per-node=4/, /time: replaces/));
  });

  it.each([
    [{ "job-name": "x" }, /job-name: cannot be set/],
    [{ out: "x" }, /out: cannot be set/],
    [{ array: "0-1" }, /array: cannot be set/],
    [{ nodes: "1" }, /fewer than the 2 nodes/],
    [{ time: "soon" }, /expected HH:MM:SS/],
  ])("are refused: %j", (sbatch_directives, message) => {
    expect(refusals({ sbatch_directives })).toEqual(matching(message));
  });

  it("with a control character are refused, whatever loaded them", async () => {
    const { planCase } = await import("../../harness/plan/index.ts");
    const { testCase } = attempt();
    testCase.job.slurm.directives.comment = "a\nrm -rf x";
    expect(planCase(testCase, { supportsSegment: true }).errors).toMatchObject([
      { message: expect.stringMatching(/control character/) },
    ]);
  });
});

it("reports all faults at once, each at its line", () => {
  const text = config({
    roles: { agg: { nodes: 1, workers: 2, gpus: 4 } },
    sbatch_directives: { array: "0-3" },
    profiling: { type: "nsys" },
  });
  const lines = text.split("\n");
  expect(attempt(text).errors.map(({ line }) => lines[line - 1].trim())).toEqual([
    "nodes: 1",
    "array: 0-3",
    "profiling:",
  ]);
});

it("shows people who has each GPU", () => {
  const plan = planned({ roles: { prefill: { nodes: 1, workers: 3, gpus: 1 }, decode: { nodes: 1, workers: 1 } } });
  const lines = describePlan(plan.testCase.job, plan, false);
  expect(lines).toContain("node01  P0  P1  P2  .   etcd, frontend, benchmark");
  expect(lines).toContain("node02  D0  D0  D0  D0");
});
