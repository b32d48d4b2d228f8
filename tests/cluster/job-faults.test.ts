import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { execa } from "execa";
import { describe, test } from "vitest";
import { until } from "../schedulers/jobs.ts";
import { customConfig } from "../support/project.ts";
import { describeWith, sharedLab } from "../support/services.ts";
import { hears, heldConfig, night } from "./night.ts";

const XID = 'echo "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus."; exit 1';

describeWith(["slurm"], "jobs that go wrong", () => {
  describe.concurrent("on Slurm", { timeout: 240_000 }, () => {
    test("a time-out is not retried, and what the job had measured is kept", async (context) => {
      const config = customConfig({ slurm: { partition: "short", time_limit: "00:01:00" } });
      config.benchmark.command += "; sleep 500";
      const project = night(context, { a: config });
      await project.vitest();
      await project.expectMorning({ a: "failed/time_limit" }, 1);
      const { results, gpuHours } = project.verdicts().a;
      context.expect(results).toMatchObject([{ metrics: { output_throughput: 200 } }]);
      context.expect(gpuHours).toBeGreaterThanOrEqual(4 / 60);
    });

    test("an outside scancel is not retried", async (context) => {
      const project = night(context, { a: heldConfig("a") });
      const run = project.vitest();
      await project.began("a");
      await sharedLab.slurm("scancel", ...(await project.liveJobs()));
      context.expect((await run).exitCode).toBe(1);
      await project.expectMorning({ a: "cancelled/cancelled" }, 1);
    });

    test.for([{ slurm: { account: "capped" } }, { sbatch_directives: { qos: "two" } }])(
      "the submit limit of %o is waited out",
      async (keys, context) => {
        const project = night(
          context,
          Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, heldConfig(name, keys)])),
        );
        const run = project.vitest();
        context.expect(await hears(run, "waiting to submit")).toContain("MaxSubmitJob");
        project.letGo();
        await run;
        await project.expectMorning({ a: "passed", b: "passed", c: "passed", d: "passed" }, 4);
      },
    );

    test("a job that is refused, can never start or waits too long fails alone, with Slurm's reason", async (context) => {
      const project = night(context, {
        good: customConfig(),
        refused: customConfig({ slurm: { partition: "nope" } }),
        huge: customConfig({ resources: { gpu_type: "h100", nodes: 99 } }),
        long: customConfig({ slurm: { time_limit: "24:00:00" } }),
        held: customConfig({ sbatch_directives: { hold: true }, resilience: { queue_timeout: "3s" } }),
      });
      await project.vitest();
      const refusal = "invalid/submission";
      await project.expectMorning(
        { good: "passed", refused: refusal, huge: refusal, long: refusal, held: "infra/queue_timeout" },
        4,
      );
      const reasons = {
        refused: "Invalid partition",
        // Slurm gives either, depending on when it is asked.
        huge: /Partition(NodeLimit|Config)/,
        long: "PartitionTimeLimit",
        held: "JobHeld",
      };
      for (const [id, reason] of Object.entries(reasons))
        context.expect(project.verdicts()[id].cause.message).toMatch(reason);
      context.expect(project.verdicts().held.gpuHours).toBe(0);
    });

    test("a GPU fault is retried twice on other nodes, and a crash never", async (context) => {
      const resilience = { backoff_initial: "1s" };
      const project = night(context, {
        once: customConfig({ before: `[ -e tried ] || { touch tried; ${XID}; }`, resilience }),
        always: customConfig({ before: XID, resilience }),
        crash: customConfig({ before: "[ -e crashed ] || { touch crashed; exit 137; }", resilience }),
      });
      await project.vitest(["--retry", "2"]);
      await project.expectMorning({ once: "passed", always: "infra/gpu_fault", crash: "failed/unknown" }, 6);
      context.expect(new Set(project.verdicts().always.attempts.flatMap((attempt) => attempt.nodes)).size).toBe(3);
    });

    test("a retry that can run nowhere else runs on the same node, which the summary names", async (context) => {
      const only = { nodelist: `node${sharedLab.nodes}` };
      const project = night(context, {
        a: customConfig({
          before: XID,
          sbatch_directives: only,
          resilience: { max_retries: 1, backoff_initial: "1s" },
        }),
      });
      context
        .expect((await project.vitest()).stderr)
        .toContain(`Nodes that failed repeatedly: ${only.nodelist} (2 times)`);
      context
        .expect(project.verdicts().a.attempts.filter((attempt) => attempt.state === "FAILED" && attempt.startedAt))
        .toHaveLength(2);
    });

    test("results that appear after the job has ended still count", async (context) => {
      const project = night(
        context,
        { a: { ...customConfig(), benchmark: { type: "custom", command: "true" } } },
        { DISAGG_RESULT_TIMEOUT: "100s" },
      );
      const run = project.vitest();
      await until(() => project.journal("ended").length > 0);
      await new Promise((later) => setTimeout(later, 2000));
      const result = { results: [{ point: {}, metrics: { output_throughput: 200 } }] };
      writeFileSync(`${project.journal("intent")[0].job.dir}/late.json`, JSON.stringify(result));
      await run;
      await project.expectMorning({ a: "passed" }, 1);
    });

    test("a full disk stops submissions with a clear error, and the run resumes once there is room", async (context) => {
      const { expect } = context;
      const project = night(context, { a: heldConfig("a"), b: customConfig() });
      project.write("srtslurm.yaml", { output_dir: project.path("outputs") });
      mkdirSync(project.path("reports"));
      await execa("mount", ["-t", "tmpfs", "-o", "size=4m", "tmpfs", project.path("reports")]);
      context.onTestFinished(() => execa("umount", ["--lazy", project.path("reports")]));

      const run = project.vitest(["--batch-size", "1"]);
      await hears(run, "a: running");
      // Blank lines use up the rest of the journal's last page.
      await execa("bash", ["-c", "cat /dev/zero > filler; yes '' >> latest/journal.jsonl; true"], {
        cwd: project.path("reports"),
      });
      project.letGo();
      const { exitCode, all } = await run;
      expect(all).toMatch(/infra +b +.*not submitted: the disk is full/);
      expect(all).toMatch(/Error: could not write the journal and reports.*the disk is full/);
      expect(exitCode).toBe(1);

      rmSync(project.path("reports/filler"));
      expect((await project.vitest(["--resume"])).exitCode).toBe(0);
      await project.expectMorning({ a: "passed", b: "passed" }, 2);
    });
  });
});
