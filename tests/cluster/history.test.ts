import { existsSync, rmSync } from "node:fs";
import { execa } from "execa";
import { expect, it, vi } from "vitest";
import { projectWithPast, RUNS, scriptedConfig, scriptedProject, throughputs } from "../history/nights.ts";
import { describeWith } from "../support/services.ts";

// These need no Slurm, but are too slow for a plain `npm test`.
describeWith(["slurm"], "the gate in a run", () => {
  it.concurrent("judges experiments against the unedited config's series, and records none of them", async (context) => {
    const project = await projectWithPast(context);
    const edited = await project.night([800, 800], ["--set", "environment.MODE=slow"]);
    expect(edited.status).toBe("regressed");
    expect(edited.output).toContain("config environment.MODE: fast -> slow");

    project.write("configs/a.yaml", scriptedConfig({ environment: { MODE: "other" } }));
    for (const args of [[], ["--run", project.first.run.id, "--set", "environment.MODE=slow"]]) {
      project.feed([800, 800]);
      expect((await project.json(["rerun", "a", ...args])).tests).toMatchObject([{ status: "regressed" }]);
    }
    const refused = await project.disagg(["baseline", "accept", "a", "--run", "latest", "--reason", "x"]);
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("is not in the history") });

    const fresh = await project.night([800], ["--no-record"]);
    expect(fresh.status).toBe("passed");
    expect(fresh.notes.join()).toMatch(/starts a new series.*environment.MODE: fast -> other/);
    expect((await project.night([800], ["--track", "release"])).run.history.recorded).toBe(1);
    expect(project.records()).toHaveLength(13);
  });

  it.concurrent("is never green after a confirmation that broke or was interrupted, and resumes to one record", async (context) => {
    const project = await projectWithPast(context);
    const broken = await project.night([950, "break"]);
    expect(broken).toMatchObject({ status: "failed", results: [{ metrics: { output_throughput: 950 } }] });
    expect(broken.output).toMatch(/neither confirmed nor cleared.*5.0% below its baseline/s);

    project.feed([800, "hang"]);
    const running = project.vitest();
    await vi.waitUntil(() => existsSync(project.path("values.hung")), { timeout: 90_000 });
    running.kill("SIGINT");
    await running;
    expect(project.verdicts().a).toMatchObject({
      status: "cancelled",
      cause: { message: expect.stringContaining("20.0% below") },
    });
    expect(project.records()).toHaveLength(13);

    const resumed = await project.night([801], ["--resume"]);
    expect(resumed.status).toBe("regressed");
    expect(throughputs(resumed)).toEqual([800, undefined, 801]);
    expect((await project.night([], ["--resume"])).status).toBe("regressed");
    expect(project.records()).toHaveLength(14);
  });

  it.concurrent("keeps a missed threshold red, and reruns it only when asked", async (context) => {
    const project = scriptedProject(
      context,
      scriptedConfig({ thresholds: [{ metric: "output_throughput", min: 900 }] }),
    );
    const good = await project.night([1000]);
    expect((await project.night([800, 1000])).attempts).toHaveLength(1);
    const labelled = await project.night([800, 1000], [], { DISAGG_CONFIRM: "all" });
    expect(labelled).toMatchObject({ status: "regressed", checks: [{ ok: false, reproduced: false }] });
    expect(labelled.output).toContain("not reproduced by a rerun, which gave 1000");
    expect(labelled.output).toContain(`Last good run: ${good.run.id}`);
  });

  it.concurrent("reports a history that it cannot read or write, and loses nothing", async (context) => {
    const project = await projectWithPast(context);
    const damaged = `${RUNS}/${project.records()[3]}`;
    project.write(damaged, '{"format": 1, "run"');
    const blind = await project.night([1000]);
    expect(blind).toMatchObject({ status: "infra", cause: { class: "history_unreadable" }, exitCode: 1 });
    expect(blind.cause.message).toContain(damaged);
    rmSync(project.path(damaged));
    expect(await project.night([], ["--resume"])).toMatchObject({ status: "passed", attempts: [{}] });

    // The job puts a file where the store needs a folder, after the run has read it.
    const config = scriptedConfig();
    config.benchmark.command += '\n[ -e "$VALUES.once" ] || touch "$VALUES.once" "$DISAGG_STORE"';
    project.write("configs/a.yaml", config);
    const elsewhere = { DISAGG_HISTORY: project.path("store"), DISAGG_STORE: project.path("store") };
    const unsent = await project.night([1000], [], elsewhere);
    expect(unsent.output).toContain("the next run adds it");
    rmSync(project.path("store"));
    expect((await project.night([1000], [], elsewhere)).history.figures[0].earlierRuns).toBe(1);
  });

  it.concurrent("stores no secret", async (context) => {
    const config = scriptedConfig({ environment: { HF_TOKEN: "planted-one", HEADER: "key planted-two" } });
    config.benchmark.command += "\nAPI_KEY=planted-three true";
    const project = scriptedProject(context, config);
    await project.night([1000], ["--label", "api_key=planted-four"], { MY_PASSWORD: "planted-two" });
    const { stdout } = await execa("grep", ["-rh", "", project.path("reports/history")]);
    expect(stdout).toContain("environment.HEADER");
    expect(stdout).not.toContain("planted");
  });
});
