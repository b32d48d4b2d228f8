import { describe, expect, it } from "vitest";
import { watchLag } from "../../harness/agents/client/lag.ts";
import { clientLimit } from "../../harness/agents/client/limits.ts";
import { createProject } from "../support/project.ts";

describe("the client's own limits", () => {
  const limitOf = ({ meanMs = 0.1, utilization = 0.3, durationMs = 60_000, ttft = 200, itl = 20, code }) =>
    clientLimit({
      streams: 64,
      tallies: [
        { outcomes: [], durationMs, lag: { meanMs: 0, utilization: 0 } },
        { outcomes: [{ error: "failed", code }], durationMs, lag: { meanMs, utilization } },
      ],
      ttft: { median: ttft },
      itl: { median: itl },
    });

  it.each([
    ["a thread that is starved of CPU", { meanMs: 80 }, "80 ms late"],
    ["a thread that falls behind", { utilization: 0.99, meanMs: 12 }, "99% busy"],
    ["a server that is faster than the client", { utilization: 0.99, itl: 0 }, "99% busy"],
    ["a lack of ports", { code: "EADDRNOTAVAIL", durationMs: 10 }, "local ports"],
  ])("include %s", (_, run, reason) => expect(limitOf(run)).toContain(reason));

  it.each([
    ["a refused connection", { code: "ECONNREFUSED" }],
    ["a busy thread that keeps up", { utilization: 0.99, meanMs: 2 }],
    ["lag that is small beside TTFT", { meanMs: 80, ttft: 5000 }],
    ["a run that is mostly the client's start", { meanMs: 80, durationMs: 1000 }],
  ])("do not include %s", (_, run) => expect(limitOf(run)).toBeUndefined());

  it("weigh a hold-up by the packets that it catches", () => {
    const stop = watchLag();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    const { meanMs, p99Ms } = stop();
    expect(meanMs).toBeGreaterThan(75);
    expect(meanMs).toBeLessThan(p99Ms / 2);
  });

  it("are named in the verdict, which blames no server and enters no history", async () => {
    const node = `#!/bin/bash\n[[ $1 == *client* ]] && ulimit -n 64\nexec "${process.execPath}" "$@"\n`;
    const project = createProject({
      "bin/node": node,
      "configs/wide.yaml": {
        schema: 2,
        engine: "simulator",
        resources: { gpu_type: "h100" },
        roles: { agg: { nodes: 1, workers: 1 } },
        benchmark: { type: "sa-bench", isl: 8, osl: 8, concurrencies: [128], num_warmup_mult: 0, num_prompts_mult: 1 },
        thresholds: [{ metric: "output_throughput", min: 1e9 }],
        test: { max_error_rate: "99%" },
      },
    });
    const ran = await project.vitest([], { DISAGG_SCHEDULER: "local", DISAGG_NODE: project.path("bin/node") });
    const { status, cause, attempts, history } = project.verdicts().wide;
    expect([ran.exitCode, status, cause.class, attempts.length, history]).toEqual([
      1,
      "infra",
      "client_limited",
      1,
      undefined,
    ]);
    expect(cause.message).toContain("open-file limit of 64 is too low for 128 streams");
    expect(attempts[0].suspectNodes).toBeUndefined();

    const judged = await project.disagg(["judge", "configs/wide.yaml", attempts[0].dir, "--json"]);
    expect(JSON.parse(judged.stdout)).toMatchObject({ status: "infra", cause: { class: "client_limited" } });
  });
});
