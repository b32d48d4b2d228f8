import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { OUTPUT, text } from "../../harness/model/text.ts";
import { readJobRecord } from "../../harness/schedulers/script/folder.ts";
import { endOf, jobOf, runToEnd, service, step, until } from "./jobs.ts";

const NODE = { ref: "nodejs" };
const AWKWARD = ['{"a": [1, "b c"]}', "it's", '"', "$HOME `id` $(id)", "two\nlines\r\n", "\\", "", "*", "é", "!x", ":"];
const RECORD = "console.log(JSON.stringify({ argv: process.argv.slice(1), env: process.env }))";
const FATAL_LINE = "RuntimeError: CUDA error: an illegal memory access was encountered";

/** What every scheduler must do. `output` is the job's folder as a step sees it, where that is not the runner's. */
export function schedulerContract(scheduler, { output = undefined, script = "job.sh" } = {}) {
  test("each process gets exactly its arguments and environment, and a secret is not written down", async (context) => {
    const env = {
      ...Object.fromEntries(AWKWARD.map((value, index) => [`V${index}`, value])),
      JOINED: text`${AWKWARD.join("")}${OUTPUT}`,
      TOKEN: { ref: "secret", name: "GIVEN" },
      UNWANTED: null,
    };
    const files = [{ name: "sub/made.txt", content: text`${AWKWARD.join("")}${{ ref: "jobId" }}` }];
    const job = jobOf(context, [step("record", [NODE, "-e", RECORD, ...AWKWARD], { env })], {
      env: { GIVEN: "planted-secret", UNWANTED: "1", STAGE: "it's ours", NODES: "72" },
      plan: { env: { V0: "beneath", WIDE: "1" }, files },
    });
    const { report, read } = await runToEnd(scheduler, job);
    const seen = JSON.parse(read("record.out"));
    context.expect(report).toMatchObject({ state: "COMPLETED", exit: "0:0" });
    context.expect(seen.argv).toEqual(AWKWARD);
    const { UNWANTED: _, ...wanted } = env;
    context.expect(seen.env).toMatchObject({
      ...wanted,
      JOINED: AWKWARD.join("") + (output ?? job.dir),
      TOKEN: "planted-secret",
      WIDE: "1",
      STAGE: "it's ours",
      NODES: "72",
      DISAGG_OUTPUT: output ?? job.dir,
    });
    context.expect(seen.env).not.toHaveProperty("UNWANTED");
    context.expect(read("sub/made.txt")).toBe(AWKWARD.join("") + report.jobId);
    context.expect(read(script)).not.toContain("planted-secret");
  });

  test("a probe counts workers on another node before the benchmark starts", async (context) => {
    const port = { ref: "port", name: "web", preferred: 8000, node: 1 };
    const server = `let asked = 0; require("http").createServer((_, reply) => reply.end(JSON.stringify({
      note: "a \\"role\\": ]}", workers: [{ role: "x", inner: { role: "p" } }, ...Array(asked++).fill({ role: "p", up: true })] }, null, 1)))
      .listen(process.argv[1])`;
    const counts = [{ label: "prefill", atLeast: 2, list: "workers", where: { role: ["p", "q"], up: ["true"] } }];
    const url = text`http://${{ ref: "ip", node: 1 }}:${port}/health`;
    const ready = { kind: "http", label: "workers", url, counts, timeoutSeconds: 60, intervalSeconds: 0.1 };
    const job = jobOf(context, [service("web", [NODE, "-e", server, port], { nodes: [1], ready })], { nodes: 2 });
    const { report, read } = await runToEnd(scheduler, job);
    context.expect(report.state).toBe("COMPLETED");
    context
      .expect(read("job.log").match(/\d of 2 prefill|ready: workers/g))
      .toEqual(["0 of 2 prefill", "1 of 2 prefill", "ready: workers"]);
  });

  const never = {
    kind: "log",
    label: "never",
    log: "server.out",
    pattern: "never",
    timeoutSeconds: 1,
    intervalSeconds: 0.1,
  };
  const client = step("client", "sleep 250");
  test.for([
    ["a task fails", "task", [step("one", "exit 3"), step("two", "true")]],
    ["a server exits with 0", "server_exit", [service("server", "sleep 1"), client]],
    [
      "a server logs a fatal error and hangs",
      "fatal_log",
      [service("server", `trap '' TERM; echo "${FATAL_LINE}"; sleep 250`), client],
    ],
    ["a probe runs out", "startup_timeout", [service("server", "sleep 250", { ready: never })]],
    ["start-up takes too long", "startup_timeout", [client], { startupTimeoutSeconds: 1 }],
    ["no log grows", "stall", [client], { stallTimeoutSeconds: 2 }],
  ])("the job ends by itself when %s", async ([, kind, steps, more], context) => {
    const { report, record } = await runToEnd(scheduler, jobOf(context, steps, more));
    context.expect({ state: report.state, kind: record.failure?.kind }).toEqual({ state: "FAILED", kind });
    context.expect(record.steps).not.toHaveProperty("two");
  });

  test("alarming words, an optional step's end and a slow but growing log end nothing", async (context) => {
    const steps = [
      service("server", "echo 'WARNING: retrying after error: connection refused; fatal_errors=0'; sleep 250"),
      service("exporter", "exit 1", { fatal: false }),
      step("client", "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do echo $i; sleep 0.5; done"),
    ];
    const { report } = await runToEnd(scheduler, jobOf(context, steps, { stallTimeoutSeconds: 5 }));
    context.expect(report.state).toBe("COMPLETED");
  });

  test("a job is found by its name alone, and cancelled", async (context) => {
    const job = jobOf(context, [client]);
    const { jobId } = await scheduler.submit(job);
    await until(async () => "client" in (await readJobRecord((await scheduler.peek?.(job)) ?? job.dir)).steps);
    context.expect((await scheduler.poll([job])).get(job.name)).toMatchObject({ jobId, phase: "running" });
    context.expect(await scheduler.revoke(job)).toBe(false);
    await scheduler.cancel([{ ...job, jobId }]);
    context.expect((await endOf(scheduler, job)).report.state).toBe("CANCELLED");
  });

  test("a job that was given up does no work if it starts after all", async (context) => {
    const job = jobOf(context, [client]);
    context.expect(await scheduler.poll([job])).toEqual(new Map());
    context.expect(await scheduler.revoke(job)).toBe(true);
    const { outcome, jobId, message } = await scheduler.submit(job);
    const said = outcome === "accepted" ? (await endOf(scheduler, { ...job, jobId })).read("job.log") : message;
    context.expect(said).toContain("given up");
    context.expect(existsSync(join(job.dir, "client.out"))).toBe(false);
  });
}
