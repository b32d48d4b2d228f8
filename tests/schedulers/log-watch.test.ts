import { describe, test } from "vitest";
import { text } from "../../harness/model/text.ts";
import { LocalScheduler } from "../../harness/schedulers/local/scheduler.ts";
import { jobOf, runToEnd, service, step } from "./jobs.ts";

const scheduler = new LocalScheduler(process.env);

const OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has 1.10 GiB free.";
const TRACEBACK = ["Traceback (most recent call last):", '  File "/engine/run.py", line 9, in step', "    grow()", OOM];

const HUNG = {
  bare: ["Loading weights", ...TRACEBACK],
  ranks: [
    ...[0, 1].flatMap((rank) => [...TRACEBACK, ""].map((line) => `[rank${rank}]: ${line}`)),
    "[rank0]:[W102 03:04:05.6 ProcessGroupNCCL.cpp:1] Warning: WARNING: destroy_process_group() was not called",
  ],
  coloured: TRACEBACK.map((line) => `\x1b[1;36m(Worker pid=7)\x1b[0;0m ERROR 01-02 03:04:05 [worker.py:1] ${line}`),
  chained: [
    ...TRACEBACK,
    "",
    "During handling of the above exception, another exception occurred:",
    ...TRACEBACK.slice(0, -1),
    "Exception: Capture cuda graph failed: CUDA out of memory.",
    "Possible solutions:",
    "1. set --mem-fraction-static to a smaller value (e.g., 0.8 or 0.7)",
    'INFO:     10.0.0.1:4000 - "GET /health HTTP/1.1" 503 Service Unavailable',
  ],
  weights: [
    ...TRACEBACK.slice(0, -1),
    "safetensors_rust.SafetensorError: Error while deserializing header: HeaderTooLarge",
  ],
  crash: ["Fatal Python error: Segmentation fault", "", "Thread 0x00007f (most recent call first):", TRACEBACK[1]],
};

const HEALTHY = {
  announced: ["WARNING graph capture failed, running eagerly", ...TRACEBACK],
  retried: [...TRACEBACK, "ERROR retrying with a smaller batch"],
  working: [...TRACEBACK, "[2026-01-02 03:04:05 TP0] Decode batch. #running-req: 4"],
  serving: [...TRACEBACK, 'INFO:     10.0.0.1:4000 - "POST /v1/completions HTTP/1.1" 200 OK'],
  remarked: [`WARNING ${OOM}`, `[TRT-LLM] [W] ${OOM}`, `INFO last run: ${OOM}`],
  request: [...TRACEBACK.slice(0, -1), "ValueError: This model's maximum context length is 4096 tokens"],
  transfer: ["ERROR Decode transfer failed for request rank=0 with exception KVTransferError"],
};

const printing = (name, lines, more) =>
  service(name, ["bash", "-c", 'printf "%s\\n" "$@"; sleep 250', "-", ...lines], more);

describe.concurrent("the job's watch over its servers' logs", { timeout: 120_000 }, () => {
  test.for(Object.keys(HUNG))("ends a job whose server stops at an error: %s", async (name, context) => {
    const { record } = await runToEnd(
      scheduler,
      jobOf(context, [printing(name, HUNG[name]), step("client", "sleep 60")]),
    );
    context.expect(record.failure).toMatchObject({ kind: "fatal_log", log: `${name}.out` });
  });

  test("leaves alone servers that caught the error, or only speak of it", async (context) => {
    const servers = Object.entries(HEALTHY).map(([name, lines]) => printing(name, lines));
    const { report, record } = await runToEnd(scheduler, jobOf(context, [...servers, step("client", "sleep 9")]));
    context.expect([record.failure, report.state]).toEqual([undefined, "COMPLETED"]);
  });

  test.for([
    ["before", undefined],
    ["after", "fatal_log"],
  ])("an error %s the first real request gives the failure %s", async ([when, kind], context) => {
    const port = { ref: "port", name: "web", preferred: 8000, node: 0 };
    const program = `const [, port, when, error] = process.argv;
      const say = (now) => now === when && console.log(error);
      say("before");
      require("http").createServer((_, reply) => { say("after"); reply.end(); }).listen(port)`;
    const probe = { label: "server", timeoutSeconds: 60, intervalSeconds: 0.1 };
    const ready = { ...probe, kind: "tcp", host: "127.0.0.1", port };
    const server = service("web", [{ ref: "nodejs" }, "-e", program, port, when, OOM], { ready });
    const completion = { ...probe, kind: "http", url: text`http://127.0.0.1:${port}/`, body: "{}" };
    const phases = [
      { name: "servers", stage: "startup", steps: [server], ready: [completion] },
      { name: "load", stage: "benchmark", steps: [step("client", kind ? "sleep 60" : "sleep 8")] },
    ];
    const { record } = await runToEnd(scheduler, jobOf(context, [], { plan: { phases } }));
    context.expect(record.failure?.kind).toBe(kind);
  });

  test("a long fatal line is quoted up to a whole word, so that no secret is cut in two", async (context) => {
    const start = `fatal ${"x".repeat(380)}`;
    const server = printing("server", [`${start} planted-0123456789`], { fatalPatterns: ["^fatal"] });
    const { record } = await runToEnd(scheduler, jobOf(context, [server, step("client", "sleep 60")]));
    context.expect(record.failure?.message).toBe(`server.out shows a fatal error: ${start}…`);
  });

  test("no harmless pattern vetoes a config's own fatal pattern", async (context) => {
    const server = printing("server", ["WARNING no RDMA device, falling back to TCP"], {
      fatalPatterns: ["back to TCP"],
    });
    const { record } = await runToEnd(scheduler, jobOf(context, [server, step("client", "sleep 60")]));
    context.expect(record.failure?.message).toContain("falling back to TCP");
  });
});
