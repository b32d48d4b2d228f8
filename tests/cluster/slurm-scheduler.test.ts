import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { SlurmScheduler } from "../../harness/schedulers/slurm/scheduler.ts";
import { schedulerContract } from "../schedulers/contract.ts";
import { endOf, jobOf, runToEnd, service, step, until } from "../schedulers/jobs.ts";
import { describeWith, serviceEnv, sharedLab } from "../support/services.ts";

// Each of these would break a submission, hide a job or defeat a cancel, if it got through.
const HOSTILE = {
  SBATCH_PARTITION: "nowhere",
  SBATCH_JOB_NAME: "other",
  SBATCH_WAIT: "1",
  SBATCH_EXPORT: "NONE",
  SBATCH_ARRAY_INX: "0-1",
  SQUEUE_PARTITION: "short",
  SQUEUE_STATES: "PD",
  SACCT_FORMAT: "JobID",
  SCANCEL_PARTITION: "short",
  SLURM_TIME_FORMAT: "relative",
  SLURM_NTASKS: "99",
  SLURM_MEM_PER_CPU: "999999",
  SRUN_CPUS_PER_TASK: "99",
  TZ: "Asia/Tokyo",
};

const WHERE = 'echo "$SLURM_PROCID $SLURMD_NODENAME"';
const component = (directives) => ({
  nodes: 1,
  gpusPerNode: 4,
  directives: { nodes: "1", "gpus-per-node": "4", ...directives },
});
const withDirectives = (context, directives) =>
  jobOf(context, [step("one", "true")], { plan: { allocation: [component(directives)] } });

describeWith(["slurm"], "the Slurm scheduler", () => {
  const scheduler = new SlurmScheduler({ ...process.env, ...serviceEnv(["slurm"]), ...HOSTILE });

  describe.concurrent("in a hostile environment", () => {
    schedulerContract(scheduler);

    test("knows the cluster's name, and that it is too old for --segment", async ({ expect }) => {
      expect(await scheduler.describe()).toMatchObject({ name: "lab", supportsSegment: false });
    });

    test.for([
      [{ partition: "nope" }, "Invalid partition name"],
      [{ account: "nope" }, "Invalid account"],
      [{ qos: "nope" }, "Invalid qos"],
      [{ "gpus-per-node": "5" }, "node configuration is not available"],
      [{ segment: "2" }, "unrecognized option"],
    ])("%o is refused for good", async ([directives, message], context) => {
      const submission = await scheduler.submit(withDirectives(context, directives));
      context.expect(submission).toEqual({ outcome: "refused", message: context.expect.stringContaining(message) });
    });

    test("a directive stays text, and one with a newline is not submitted", async (context) => {
      const comment = 'a b#c $HOME "q" \\ \'';
      const { report } = await runToEnd(scheduler, withDirectives(context, { comment }));
      context
        .expect(await sharedLab.slurm("squeue", "-h", "-t", "all", "-j", report.jobId, "-o", "%k|%l"))
        .toBe(`${comment}|5:00`);
      context.expect(Math.abs(report.endedAt - Date.now())).toBeLessThan(3_600_000);
      await context
        .expect(scheduler.submit(withDirectives(context, { comment: "a\nb" })))
        .rejects.toThrow("control character");
    });

    test("Slurm's warning is passed on, and too few nodes fail the job", async (context) => {
      const allocation = [{ ...component({ nodes: "2", ntasks: "1" }), nodes: 2 }];
      const job = jobOf(context, [step("one", "true")], { plan: { allocation } });
      context.expect((await scheduler.submit(job)).message).toContain("setting nnodes to 1");
      context
        .expect((await endOf(scheduler, job)).record.failure.message)
        .toBe("Slurm granted 1 of the 2 nodes needed");
    });

    test("an id that belongs to another name is not this job", async (context) => {
      const { report } = await runToEnd(scheduler, withDirectives(context, {}));
      const other = { ...withDirectives(context, {}), jobId: report.jobId };
      context.expect(await scheduler.poll([other])).toEqual(new Map());
    });

    test("ranks land where they were placed, and one dead rank ends its step", async (context) => {
      const steps = [
        step("even", WHERE, { nodes: [0, 1], tasks: 4 }),
        step("uneven", WHERE, { nodes: [0, 1], taskNodes: [0, 0, 0, 1] }),
        step("second", WHERE, { nodes: [1] }),
        step("dying", '[ "$SLURM_PROCID" = 1 ] && exit 3; sleep 250', { nodes: [0, 1] }),
      ];
      const allocation = [{ ...component({ nodes: "2", ntasks: "8", "ntasks-per-node": "4" }), nodes: 2 }];
      const { record, read } = await runToEnd(scheduler, jobOf(context, steps, { plan: { allocation } }));
      const placed = (log) =>
        read(log)
          .match(/^\d node\d+$/gm)
          .sort()
          .map((line) => record.nodes.indexOf(line.slice(2)));
      context.expect(["even.out", "uneven.out", "second.out"].map(placed)).toEqual([[0, 0, 1, 1], [0, 0, 0, 1], [1]]);
      context.expect(record).toMatchObject({ failure: { log: "dying.out" }, silentNodes: [] });
    });

    test("a server has ended when one of its ranks exits with 0", async (context) => {
      const server = service("server", '[ "$SLURM_PROCID" = 1 ] || sleep 250', { nodes: [0, 1] });
      const { record } = await runToEnd(scheduler, jobOf(context, [server, step("client", "sleep 250")], { nodes: 2 }));
      context.expect(record.failure).toMatchObject({ kind: "server_exit", log: "server.out" });
    });

    test("a heterogeneous job is one job", async (context) => {
      const steps = [
        service("server", "sleep 250", { nodes: [1] }),
        step("far", ["echo", { ref: "ip", node: 1 }], { nodes: [1] }),
      ];
      const job = jobOf(context, steps, { plan: { allocation: [component({}), component({})] } });
      const { report, record, read } = await runToEnd(scheduler, job);
      context.expect(report).toMatchObject({ state: "COMPLETED", nodes: record.nodes });
      context.expect(read("far.out")).toBe(`127.0.1.${record.nodes[1].slice(4)}\n`);
    });

    test("servers get SIGTERM, and a step in a container sees /logs, with or without a shell", async (context) => {
      const container = { image: "registry.example#team/image:1", mounts: [] };
      const ready = {
        kind: "log",
        label: "up",
        log: "server.out",
        pattern: "up",
        timeoutSeconds: 60,
        intervalSeconds: 0.1,
      };
      const steps = [
        service("server", "trap 'echo tidy > /logs/last; exit' TERM; echo up; sleep 250 & wait", { container, ready }),
        step("bare", ["printenv", "DISAGG_OUTPUT", "SLURM_LAB_CONTAINER_IMAGE"], { container, withoutShell: true }),
      ];
      const { read } = await runToEnd(scheduler, jobOf(context, steps));
      context.expect([read("last"), read("bare.out")]).toEqual(["tidy\n", `/logs\n${container.image}\n`]);
    });

    test("a job that is requeued is judged on its last start alone", async (context) => {
      const job = jobOf(context, [
        step("work", 'touch "$DISAGG_OUTPUT/start$SLURM_RESTART_COUNT"; [ -n "$SLURM_RESTART_COUNT" ] || sleep 250'),
      ]);
      const { jobId } = await scheduler.submit(job);
      await until(() => existsSync(join(job.dir, "start")));
      await sharedLab.slurm("scontrol", "update", `JobId=${jobId}`, "Requeue=1");
      await sharedLab.slurm("scontrol", "requeue", jobId);
      await until(async () => (await scheduler.poll([job])).get(job.name).phase === "queued");
      await sharedLab.slurm("scontrol", "update", `JobId=${jobId}`, "StartTime=now");
      const { report, record } = await endOf(scheduler, job);
      context.expect([report.state, record.failure]).toEqual(["COMPLETED", undefined]);
      context.expect(["start", "start1"].map((name) => existsSync(join(job.dir, name)))).toEqual([false, true]);
    });

    test("a script resubmitted by hand runs in a folder of its own, under another name", async (context) => {
      const job = jobOf(context, [step("once", "echo ran")]);
      const { report } = await runToEnd(scheduler, job);
      const id = await sharedLab.slurm("sbatch", "--parsable", "--wait", join(job.dir, "job.sh"));
      context.expect(readFileSync(`${job.dir}-job${id}/once.out`, "utf8")).toBe("ran\n");
      context.expect((await scheduler.poll([job])).get(job.name).jobId).toBe(report.jobId);
    });
  });
});
