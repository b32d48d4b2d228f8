import { rmSync } from "node:fs";
import { expect, it } from "vitest";
import { backfill, RUNS, scriptedProject, wobble } from "../history/nights.ts";
import { describeWith } from "../support/services.ts";

/** Each test's past is a hundred times better than it can do, so any run that is judged against it is red. */
async function projectInDecline(context, config, files, env = () => ({})) {
  const project = scriptedProject(context, config, files);
  const night = (args) => project.night([], args, { DISAGG_CONFIRM: "false", ...env(project) });
  const first = await night([]);
  expect(first.status, first.output).toBe("passed");
  backfill(project, wobble(12, 100));
  rmSync(project.path(RUNS, project.records().at(-1)));
  return { ...project, night };
}

function expectExempt(project, verdict, status) {
  expect(verdict, verdict.output).toMatchObject({ status, exitCode: 0 });
  expect(verdict.results).not.toEqual([]);
  expect(verdict.attempts).toHaveLength(1);
  expect(verdict.history).toBeUndefined();
  expect(verdict.checks.filter(({ source }) => source === "history")).toEqual([]);
  expect(project.records()).toHaveLength(12);
}

async function expectJudged(project) {
  expect(await project.night([])).toMatchObject({ status: "regressed", cause: { class: "history" } });
  expect(project.records()).toHaveLength(13);
}

// They need no Slurm, but are too slow for a plain `npm test`.
describeWith(["slurm"], "neither entering the history nor judged by it", () => {
  it.concurrent("a rehearsal", { timeout: 600_000 }, async (context) => {
    const project = await projectInDecline(context, {
      schema: 2,
      engine: "simulator",
      resources: { gpu_type: "h100", gpus_per_node: 4 },
      roles: { agg: { nodes: 1, workers: 1 } },
      benchmark: { type: "sa-bench", isl: 8, osl: 4, concurrencies: [2], num_prompts_mult: 1, num_warmup_mult: 0 },
      test: { headline_metrics: ["output_throughput"] },
    });
    expectExempt(project, await project.night(["--simulate"]), "rehearsed");
    await expectJudged(project);
  });

  it.concurrent("a profiled run", { timeout: 600_000 }, async (context) => {
    const benchmark = { type: "deepep", subtest_name: "test_intranode", docker_image_url: "deepep:1" };
    const config = { resources: { gpu_type: "h100", gpus_per_node: 8, nodes: 1 }, benchmark };
    const torchrun = "#!/bin/sh\necho '[tuning] Best combine: SMs 24, NVL chunk 4: 300.00 GB/s (NVL), t: 900.00 us'\n";
    const env = ({ path }) => ({ PATH: `${path("bin")}:${process.env.PATH}` });
    const project = await projectInDecline(context, config, { "bin/torchrun": torchrun }, env);

    project.write("configs/a.yaml", { ...config, benchmark: { ...benchmark, profiler: ["env"] } });
    const profiled = await project.night([]);
    expectExempt(project, profiled, "passed");
    expect(profiled.notes).toContain("a is not judged against history: it is profiled.");
    project.write("configs/a.yaml", config);
    await expectJudged(project);
  });
});
