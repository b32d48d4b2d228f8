import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CHECKOUT, createProject, customConfig } from "../support/project.ts";
import { describeWith, serviceEnv } from "../support/services.ts";
import { night } from "./night.ts";

describeWith(["slurm"], "checks of the site", () => {
  test("doctor passes a good site, and names each fault of a bad one", async () => {
    const project = createProject({ "image.sqsh": "" }, { env: serviceEnv(["slurm"]) });
    const faults = async (site) => {
      project.write("srtslurm.yaml", site);
      const { exitCode, stdout } = await project.disagg(["doctor", "--json"]);
      return [exitCode, JSON.parse(stdout).checks.flatMap(({ level, check }) => (level === "ok" ? [] : check))];
    };
    const containers = { good: project.path("image.sqsh") };
    expect(await faults({ default_account: "perf", default_partition: "batch", containers })).toEqual([0, []]);
    expect(
      await faults({
        default_account: "no",
        default_partition: "no",
        model_paths: { m: "/no" },
        output_dir: "image.sqsh/x",
      }),
    ).toEqual([1, ["partition", "account", "model m", "output folder"]]);
  });

  test("a missing image is found before submission; one that runs is recorded, and its change noticed", async (context) => {
    const project = night(context, { a: customConfig({ model: { container: "build" } }) });
    project.write("srtslurm.yaml", { containers: { build: project.path("missing.sqsh") } });
    await project.vitest();
    expect(project.verdicts().a.cause.message).toMatch(/a\.yaml:\d+: model\.container: .*missing\.sqsh does not exist/);

    project.write("tonight.sqsh", "12345");
    await project.vitest(["--image", project.path("tonight.sqsh")]);
    await project.expectMorning({ a: "passed" }, 1);
    expect(project.verdicts().a.attempts[0].identity).toMatchObject({
      "image.path": project.path("tonight.sqsh"),
      "image.size": "5",
    });
    project.write("tonight.sqsh", "another build");
    expect(await project.disagg(["rerun", "a"])).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("tonight.sqsh has changed since"),
    });
  });
});

describeWith(["shellcheck"], "rendered jobs", () => {
  test.for(["slurm", "local"])("of the shipped configs pass shellcheck on %s", async (scheduler) => {
    const project = createProject({}, { env: { SRTSLURM_CONFIG: join(CHECKOUT, "srtslurm.example.yaml") } });
    const folders = scheduler === "slurm" ? ["gb200", "gb300", "h100"] : ["local"];
    const paths = folders.map((folder) => join(CHECKOUT, "configs", folder));
    const { stdout } = await project.disagg(["plan", ...paths, "--script", "--scheduler", scheduler]);
    const scripts = stdout.split(/^(?=#!\/usr\/bin\/env bash$)/m).filter((part) => part.startsWith("#!"));
    for (const [index, script] of scripts.entries()) project.write(`jobs/${index}.sh`, script);
    expect(scripts.length).toBeGreaterThanOrEqual(3 * folders.length);
    const checked = await execa("shellcheck", ["-f", "gcc", ...readdirSync(project.path("jobs"))], {
      cwd: project.path("jobs"),
      reject: false,
    });
    expect(checked).toMatchObject({ stdout: "", exitCode: 0 });
  });
});
