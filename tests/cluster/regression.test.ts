import { expect, it } from "vitest";
import { MIN_RUNS } from "../../harness/gates/history.ts";
import { backfill, scriptedConfig } from "../history/nights.ts";
import { createProject } from "../support/project.ts";
import { describeWith } from "../support/services.ts";
import { projectOnLab } from "./on-lab.ts";

// The median gap between tokens is set by the simulator's clock, so a busy machine barely moves it.
const CONFIG = {
  schema: 2,
  engine: "simulator",
  resources: { gpu_type: "h100", gpus_per_node: 4 },
  roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 1, args: { decode_ms: 40 } } },
  benchmark: { type: "sa-bench", isl: 32, osl: 12, concurrencies: [3], num_prompts_mult: 1, num_warmup_mult: 0 },
  test: { headline_metrics: ["itl_ms.p50"] },
};
/** Eight versions of the decode worker. The sixth is the first slow one. */
const VERSIONS = ["40", "40.1", "39.9", "40.2", "39.8", "80", "80.1", "80.2"];

// The first needs no Slurm, but is too slow for a plain `npm test`.
describeWith(["slurm"], "from red to cause", () => {
  it("builds a history, confirms a planted regression and bisects to it", { timeout: 600_000 }, async () => {
    const files = { "configs/sim.yaml": CONFIG, "versions.txt": VERSIONS.join("\n") };
    const project = createProject(files, { env: { DISAGG_SCHEDULER: "local" } });
    for (let night = 0; night < MIN_RUNS; night += 2) {
      const runs = await Promise.all([project.vitest(), project.vitest()]);
      for (const { exitCode, all } of runs) expect(exitCode, all).toBe(0);
    }

    const key = "roles.decode.args.decode_ms";
    const { all } = await project.vitest(["--set", `${key}=${VERSIONS.at(-1)}`]);
    const { sim } = project.verdicts();
    expect(sim, all).toMatchObject({ status: "regressed", cause: { class: "history" } });
    expect(sim.history.figures[0].samples.length).toBeGreaterThan(1);
    expect(all).toContain(`config ${key}: 40 -> 80.2`);

    const bisection = await project.disagg([
      "bisect",
      "sim",
      "--key",
      key,
      "--over",
      "versions.txt",
      "--batch-size",
      "2",
      "--json",
    ]);
    expect(JSON.parse(bisection.stdout)).toMatchObject({ metric: "itl_ms.p50", lastGood: "39.8", firstBad: "80" });
  });

  it("confirms on other nodes, or on the same if Slurm has no others", { timeout: 300_000 }, async (context) => {
    const config = scriptedConfig({ resources: { gpu_type: "gb200", gpus_per_node: 4 } });
    config.benchmark.command = config.benchmark.command.replace(/^.*/, "value=$THROUGHPUT");
    const pinned = { ...config, sbatch_directives: { nodelist: "node1" } };
    const project = projectOnLab(["slurm"], { "configs/free.yaml": config, "configs/pinned.yaml": pinned }, context);
    await project.vitest([], { THROUGHPUT: "1000" });
    backfill(project);

    const { all } = await project.vitest([], { THROUGHPUT: "800" });
    const nodes = Object.values(project.verdicts()).map(({ status, attempts }) => {
      expect(status, all).toBe("regressed");
      return attempts.flatMap((attempt) => attempt.nodes);
    });
    expect(new Set(nodes[0]).size).toBe(2);
    expect(nodes[1]).toEqual(["node1", "node1"]);
  });
});
