import { appendFileSync, existsSync } from "node:fs";
import { describe, test } from "vitest";
import { until } from "../schedulers/jobs.ts";
import { customConfig } from "../support/project.ts";
import { describeWith, sharedLab } from "../support/services.ts";
import { hears, heldConfig, night } from "./night.ts";

const HELD_IN_QUEUE = { sbatch_directives: { hold: true } };

describeWith(["slurm"], "a run that is cut short", () => {
  describe.concurrent("on Slurm", { timeout: 240_000 }, () => {
    test.for([
      ["SIGINT", 130],
      ["SIGTERM", 143],
      ["SIGHUP", 129],
    ])(
      "%s cancels the running and the queued job, and still writes the reports",
      async ([signal, exitCode], context) => {
        const project = night(context, {
          a: customConfig(),
          b: heldConfig("b"),
          c: customConfig(HELD_IN_QUEUE),
          d: customConfig(HELD_IN_QUEUE),
          e: customConfig(),
        });
        const run = project.vitest(["--batch-size", "3", "--reporter=junit", "--outputFile=vitest.xml"]);
        await Promise.all([project.began("b"), hears(run, "d: queued as job"), hears(run, "a: passed")]);
        run.kill(signal);
        await hears(run, "cancelling");
        run.kill(signal);

        context.expect((await run).exitCode).toBe(exitCode);
        const cancelled = "cancelled/interrupted";
        await project.expectMorning({ a: "passed", b: cancelled, c: cancelled, d: cancelled, e: cancelled }, 4);
        context.expect(project.read("reports/latest/failed.txt")).toBe("b\nc\nd\ne\n");
        context.expect(project.read("vitest.xml")).toContain('tests="5"');
      },
    );

    test("--bail cancels the other jobs", async (context) => {
      const project = night(context, { a: heldConfig("a"), b: customConfig({ throughput: 1 }), c: customConfig() });
      await project.vitest(["--batch-size", "2", "--bail", "1"]);
      await project.expectMorning(
        { a: "cancelled/interrupted", b: "regressed/threshold", c: "cancelled/interrupted" },
        2,
      );
    });

    test("after SIGKILL the jobs go on, and --resume picks them up without submitting any again", async (context) => {
      const { expect } = context;
      const finishing = customConfig({ before: "touch began; until [ -e go-c ]; do sleep 0.3; done" });
      const project = night(context, {
        a: customConfig({ throughput: 1 }),
        b: heldConfig("b"),
        c: finishing,
        d: customConfig(),
      });
      const run = project.vitest(["--batch-size", "2"]);
      await Promise.all([
        project.began("b"),
        hears(run, "a: regressed"),
        until(() => existsSync(project.path("began"))),
      ]);
      expect(await project.vitest(["--resume"])).toMatchObject({
        exitCode: 1,
        all: expect.stringContaining("is still going"),
      });
      run.kill("SIGKILL");
      await run;
      appendFileSync(project.path("reports/latest/journal.jsonl"), '{"at":"2030-01-01T00:00:00Z","type":"verd');
      project.write("go-c", "");
      await until(async () => (await project.liveJobs()).length === 1);
      // What runs is what was asked for then.
      project.write("configs/d.yaml", "broken: [");

      const { tests } = JSON.parse((await project.disagg(["status", "--json"])).stdout);
      expect(tests.map((row) => row.status)).toEqual(["regressed", "running", "ended", "waiting"]);
      expect((await project.disagg(["logs", "b"])).stdout).toMatch(/job\.log <==\n.*job \d+ on node\d+/);

      const resumed = project.vitest(["--resume", "--batch-size", "2"]);
      await hears(resumed, "d: passed");
      project.letGo();
      expect((await resumed).exitCode).toBe(1);
      await project.expectMorning({ a: "regressed/threshold", b: "passed", c: "passed", d: "passed" }, 4);
    });

    test("a resume from a shell without sbatch or a secret loses nothing", async (context) => {
      const { expect } = context;
      const project = night(context, { a: heldConfig("a"), b: customConfig({ test: { requires_env: ["HF_TOKEN"] } }) });
      const killed = project.vitest(["--batch-size", "1"], { HF_TOKEN: "hf_planted" });
      await project.began("a");
      killed.kill("SIGKILL");
      await killed;

      const [job] = await project.liveJobs();
      expect((await project.vitest(["--resume"], { PATH: project.path("empty") })).all).toContain(`be live: ${job}`);
      expect(project.journal("cancel")).toEqual([]);
      project.letGo();
      await project.vitest(["--resume"], { HF_TOKEN: "" });
      await project.expectMorning({ a: "passed", b: "invalid/config" }, 1);
      await project.vitest(["--resume"], { HF_TOKEN: "hf_planted" });
      await project.expectMorning({ a: "passed", b: "passed" }, 2);
    });

    test("a new run warns of a killed run's jobs; cleanup cancels those, and leaves a live run's alone", async (context) => {
      const { expect } = context;
      const project = night(context, { a: heldConfig("a") });
      const killed = project.vitest();
      await project.began("a");
      const [orphan] = await project.liveJobs();
      killed.kill("SIGKILL");
      await killed;

      const second = project.vitest();
      expect(await hears(second, "a: running")).toContain(`still has 1 live job (${orphan})`);
      const cleanup = await project.disagg(["cleanup", "--json"]);
      expect(JSON.parse(cleanup.stdout).jobs).toMatchObject([{ jobId: orphan, state: "CANCELLED" }]);
      expect(cleanup).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("is left alone") });
      expect(await project.liveJobs()).toHaveLength(1);
      project.letGo();
      await second;
      await project.expectMorning({ a: "passed" }, 2);
    });

    test("serve keeps a manual config's servers up until Ctrl-C, and a test refuses that config", async (context) => {
      const roles = { agg: { nodes: 1, workers: 1 } };
      const project = night(context, { m: { schema: 2, engine: "simulator", roles, benchmark: { type: "manual" } } });
      const serving = project.disagg(["serve", "configs/m.yaml"]);
      const line = await new Promise((resolve) => serving.stdout.once("data", (chunk) => resolve(String(chunk))));
      const url = line.match(/Serving at (\S+),/)[1];
      context.expect(await sharedLab.control("exec", "head", "curl", "-s", `${url}/v1/models`)).toContain('"data"');
      serving.kill("SIGINT");
      await serving;
      await project.vitest();
      await project.expectMorning({ m: "invalid/config" }, 1);
    });
  });
});
