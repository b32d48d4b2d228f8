import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, test } from "vitest";
import { text } from "../../harness/model/text.ts";
import { leasePorts } from "../../harness/schedulers/local/ports.ts";
import { isRunningScript } from "../../harness/schedulers/local/processes.ts";
import { LocalScheduler } from "../../harness/schedulers/local/scheduler.ts";
import { schedulerContract } from "./contract.ts";
import { endOf, jobOf, runToEnd, service, step, until } from "./jobs.ts";

const scheduler = new LocalScheduler(process.env);

function isRunning(pid) {
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

describe.concurrent("the local scheduler", () => {
  schedulerContract(scheduler);

  test("leases held at once share no port", async ({ expect }) => {
    const wanted = Array.from({ length: 40 }, (_, index) => ({ name: `p${index}`, span: 1 + (index % 5) }));
    const leases = await Promise.all(Array.from({ length: 12 }, () => leasePorts(wanted)));
    const taken = leases.flatMap(({ ports }) =>
      wanted.flatMap(({ name, span }) => Array.from({ length: span }, (_, offset) => ports.get(name) + offset)),
    );
    for (const lease of leases) lease.release();
    expect(new Set(taken).size).toBe(12 * 120);
  });

  const daemon = 'setsid sleep 250 & echo $! > "$DISAGG_OUTPUT/pid"';
  test.skipIf(process.platform !== "linux").for([
    ["ends", daemon],
    ["is killed outright", `${daemon}; kill -KILL "$DISAGG_JOB_ID"; sleep 250`],
  ])("no process is left when the script %s", async ([, script], context) => {
    const { read } = await runToEnd(scheduler, jobOf(context, [step("parent", script)]));
    await context.expect.poll(() => isRunning(Number(read("pid"))), { timeout: 20_000 }).toBe(false);
  });

  test("a script that has only just started is never taken for dead", async ({ expect }) => {
    for (let round = 0; round < 200; round++) {
      const child = spawn("bash", ["--norc", "-c", "read -r", "the-script"]);
      const seen = isRunningScript(child.pid, "the-script");
      child.stdin.end();
      await once(child, "exit");
      expect([seen, isRunningScript(child.pid, "the-script")]).toEqual([true, false]);
    }
  });

  test("the time limit holds", async (context) => {
    const { report } = await runToEnd(
      scheduler,
      jobOf(context, [step("long", "sleep 250")], { plan: { timeLimitSeconds: 1 } }),
    );
    context.expect(report.state).toBe("TIMEOUT");
  });

  test("a script run again by hand overwrites nothing", async (context) => {
    const job = jobOf(context, [step("once", "echo ran")]);
    const { read } = await runToEnd(scheduler, job);
    const [, pid] = (await execa("bash", [join(job.dir, "job.sh")])).stdout.match(/-job(\d+)$/);
    context
      .expect([read("once.out"), readFileSync(`${job.dir}-job${pid}/once.out`, "utf8")])
      .toEqual(["ran\n", "ran\n"]);
  });

  test("probes work on a machine without curl", async (context) => {
    const port = { ref: "port", name: "web", preferred: 8000, node: 0 };
    const echo = 'require("http").createServer((request, reply) => request.pipe(reply)).listen(process.argv[1])';
    const counts = [{ label: "sum", atLeast: 3, sum: ["a.é", "b"] }];
    const probe = { kind: "http", url: text`http://127.0.0.1:${port}/`, body: '{"a": {"é": 1}, "b": 2}', counts };
    const ready = { ...probe, label: "echo", timeoutSeconds: 60, intervalSeconds: 0.1 };
    const job = jobOf(context, [service("web", [{ ref: "nodejs" }, "-e", echo, port], { ready })]);
    const bin = join(job.dir, "..", "bin");
    mkdirSync(bin);
    const tools = "bash awk cat cp date dirname grep head mkdir mv sed sleep tail tr wc".split(" ");
    const { stdout } = await execa("bash", ["-c", 'type -P "$@"', "-", ...tools]);
    for (const [index, path] of stdout.split("\n").entries()) symlinkSync(path, join(bin, tools[index]));

    const { jobId } = await new LocalScheduler({ PATH: bin }).submit(job);
    await until(() => scheduler.seemsEnded(job));
    const { report, read } = await endOf(scheduler, { ...job, jobId });
    context.expect(read("job.log")).not.toContain("not found");
    context.expect(report.state).toBe("COMPLETED");
  });
});
