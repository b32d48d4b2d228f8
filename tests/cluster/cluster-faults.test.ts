import { describe, test } from "vitest";
import { until } from "../schedulers/jobs.ts";
import { customConfig } from "../support/project.ts";
import { describeWith, withOwnLab } from "../support/services.ts";
import { hears, heldConfig, nightOn } from "./night.ts";

// Shorter than Slurm's defaults, so that a command to an absent controller fails sooner.
const IMPATIENT = "MessageTimeout=4";

describeWith(["slurm"], "a cluster that misbehaves", () => {
  describe.concurrent("each in a lab of its own", { timeout: 300_000 }, () => {
    test("the controller is stopped during a submission, and again under a running job", (context) =>
      withOwnLab({ nodes: 2, conf: IMPATIENT }, async (lab) => {
        const project = nightOn(lab, context, { a: heldConfig("a") });
        await lab.control("stop", "slurmctld");
        const run = project.vitest();
        await hears(run, "waiting to submit");
        await lab.control("start", "slurmctld");
        await project.began("a");

        await lab.control("stop", "slurmctld");
        await hears(run, "does not answer");
        project.letGo();
        await lab.control("start", "slurmctld");
        context.expect((await run).exitCode).toBe(0);
        await project.expectMorning({ a: "passed" }, 1);
      }));

    test("the controller is frozen during a submission, and then the accounting daemon is down", (context) =>
      withOwnLab({ nodes: 2, conf: IMPATIENT }, async (lab) => {
        const frozen = nightOn(lab, context, { a: customConfig() });
        await lab.control("freeze");
        const run = frozen.vitest();
        context.expect(await hears(run, "looking for the job")).toContain("Socket timed out");
        await lab.control("thaw");
        await run;
        await frozen.expectMorning({ a: "passed" }, 1);

        const unaccounted = nightOn(lab, context, { a: customConfig(), b: customConfig({ before: "exit 3" }) });
        await lab.control("stop", "slurmdbd");
        await unaccounted.vitest();
        await unaccounted.expectMorning({ a: "passed", b: "failed/unknown" }, 2);
      }));

    test("a job is preempted, in either mode, and retried", (context) =>
      withOwnLab({ nodes: 2 }, async (lab) => {
        const project = nightOn(lab, context, {
          a: heldConfig("a", { slurm: { partition: "scavenge" } }),
          b: heldConfig("b", { slurm: { partition: "rerun" } }),
        });
        const run = project.vitest();
        await Promise.all([project.began("a"), project.began("b")]);
        await lab.slurm("sbatch", "--wait", "--nodes=2", "--exclusive", "--output=/dev/null", "--wrap=true");
        project.letGo();
        await run;
        await project.expectMorning({ a: "passed", b: "passed" }, 4);
        for (const { attempts } of project.results().tests) context.expect(attempts[0].cause.class).toBe("preempted");
      }));

    test("two nodes lose power, one under a script and one under a server, and both jobs are retried elsewhere", (context) =>
      withOwnLab({ nodes: 5 }, async (lab) => {
        // The client fails as soon as the decode node is gone, long before Slurm notices.
        const watchDecode =
          'until [ -e go ]; do curl -sf -m 2 "http://$SRT_DECODE_ENDPOINTS/health" || exit 7; echo "$SRT_DECODE_IPS" > began-b; sleep 0.3; done';
        const { benchmark, thresholds } = customConfig({ before: watchDecode });
        const roles = { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 1 } };
        const serving = {
          schema: 2,
          engine: "simulator",
          roles,
          benchmark,
          thresholds,
          resilience: { backoff_initial: "1s" },
        };
        const project = nightOn(lab, context, { a: heldConfig("a"), b: serving });
        const run = project.vitest();
        const cut = { a: await project.began("a"), b: `node${(await project.began("b")).split(".")[3]}` };
        await Promise.all(Object.values(cut).map((node) => lab.control("stop", node)));
        await until(() => project.journal("ended").length === 2);
        project.letGo();
        await run;

        await project.expectMorning({ a: "passed", b: "passed" }, 4);
        for (const [id, node] of Object.entries(cut)) {
          const [first, second] = project.verdicts()[id].attempts;
          context.expect(first).toMatchObject({ cause: { class: "node_failure" }, suspectNodes: [node] });
          context.expect(second.nodes).not.toContain(node);
        }
      }));

    test("with no accounting, jobs that Slurm has forgotten are judged by their own record, or retried as lost", (context) =>
      withOwnLab(
        { nodes: 2, conf: "AccountingStorageType=accounting_storage/none\nMinJobAge=2\nEnforcePartLimits=ALL" },
        async (lab) => {
          const project = nightOn(lab, context, {
            a: heldConfig("a"),
            lost: customConfig({
              before: "[ -e tried ] || { touch tried; echo x > began-lost; sleep 250; }",
              resilience: { backoff_initial: "1s" },
            }),
            long: customConfig({ slurm: { time_limit: "24:00:00" } }),
          });
          const killed = project.vitest();
          await Promise.all([
            project.began("a"),
            project.began("lost"),
            until(() => project.journal("submitted").length === 2),
          ]);
          killed.kill("SIGKILL");
          await killed;
          const { jobId } = project.journal("submitted").find(({ name }) => name.startsWith("lost"));
          await lab.slurm("scancel", "--signal=KILL", "--batch", jobId);
          project.letGo();
          await until(async () => (await lab.slurm("squeue", "-h", "-t", "all")) === "");

          await project.vitest(["--resume"]);
          const { a, lost, long } = project.verdicts();
          context.expect(a).toMatchObject({ status: "passed", attempts: [{ state: "COMPLETED" }] });
          context
            .expect(lost)
            .toMatchObject({ status: "passed", attempts: [{ state: "LOST" }, { state: "COMPLETED" }] });
          context.expect(long).toMatchObject({
            status: "invalid",
            cause: { message: context.expect.stringContaining("time limit is invalid") },
          });
          context.expect(await project.liveJobs()).toEqual([]);
        },
      ));
  });
});
