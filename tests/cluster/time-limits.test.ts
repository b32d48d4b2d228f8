import { expect, test } from "vitest";
import { backfill, wobble } from "../history/nights.ts";
import { customConfig } from "../support/project.ts";
import { describeWith } from "../support/services.ts";
import { projectOnLab } from "./on-lab.ts";

describeWith(["slurm"], "time limits", () => {
  test("after five recorded jobs, the reports suggest one in place of a loose one", async (context) => {
    // Slurm counts whole seconds, and a job of none would be given five minutes.
    const files = { "configs/a.yaml": customConfig({ before: "sleep 1", slurm: { time_limit: "02:00:00" } }) };
    const project = projectOnLab(["slurm"], files, context);
    await project.vitest();
    expect(project.read("reports/latest/summary.md")).not.toContain("in place of");

    backfill(project, wobble(4));
    expect((await project.vitest()).exitCode).toBe(0);
    expect(project.verdicts().a.timeLimit).toMatchObject({ limitSeconds: 7200, suggestedSeconds: 600, runs: 5 });
    expect(project.read("reports/latest/summary.md")).toContain("00:10:00 in place of 2h");
  });
});
