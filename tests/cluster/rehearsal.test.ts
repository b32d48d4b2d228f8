import { join } from "node:path";
import { expect, it } from "vitest";
import { CHECKOUT, createProject } from "../support/project.ts";
import { describeWith, serviceEnv, sharedLab } from "../support/services.ts";

const LARGEST_JOB = 10;

describeWith(["slurm"], "the shipped GB200 list", () => {
  it("is rehearsed through sbatch, each job at its full size", { timeout: 300_000 }, async ({ skip }) => {
    if (process.env.REQUIRE_SERVICES !== "1")
      skip(sharedLab.nodes < LARGEST_JOB, `needs a lab of ${LARGEST_JOB} nodes`);
    const env = {
      ...serviceEnv(["slurm"]),
      DISAGG_CONFIGS: join(CHECKOUT, "configs"),
      DISAGG_SCHEDULER: "slurm",
      SRTSLURM_CONFIG: join(CHECKOUT, "srtslurm.example.yaml"),
    };
    const project = createProject({}, { env });
    const run = await project.vitest(["--testlist", join(CHECKOUT, "testlists/testlist_gb200.txt"), "--simulate"]);

    const { tests, run: summary } = project.results();
    expect(
      tests.map(({ status }) => status),
      run.all,
    ).toEqual(Array(4).fill("rehearsed"));
    expect(run.exitCode).toBe(0);
    expect(summary).toMatchObject({ scheduler: "slurm", simulated: true });

    const jobs = tests.flatMap(({ attempts }) => attempts.map(({ jobId }) => jobId));
    const rows = await sharedLab.slurm("squeue", "-h", "-t", "all", "-j", jobs.join(), "-o", "%D");
    expect(rows.split("\n").sort()).toEqual(["10", "10", "10", "7"]);
  });
});
