import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { readIdentity } from "../../harness/parsers/identity.ts";
import { LocalScheduler } from "../../harness/schedulers/local/scheduler.ts";
import { jobRequest } from "../../harness/suite/job-request.ts";
import { loadRules } from "../../harness/triage/index.ts";
import { folderWith } from "../dialects/load.ts";
import { describeWith, serviceEnv, TOKENIZER_DIR } from "../support/services.ts";
import { planned } from "./planned.ts";

const QUICK = { health_check: { max_attempts: 120, interval_seconds: 0.5 }, slurm: { time_limit: "00:01:30" } };
const MOCKER = { ...QUICK, engine: "mocker", model: { path: TOKENIZER_DIR, container: "none" } };
const SIMULATOR = { ...QUICK, engine: "simulator", model: undefined };

/** Runs a config's job on this machine, to its end. */
async function run(keys, services = [], settings = {}) {
  const { testCase, plan } = planned(keys);
  const root = folderWith({});
  const [dir, temp] = [join(root, "job"), join(root, "temp")];
  mkdirSync(temp);
  const scheduler = new LocalScheduler({ ...process.env, ...serviceEnv(services), TMPDIR: temp });
  const handle = { name: "job", dir, since: Date.now() };
  const { jobId } = await scheduler.submit(jobRequest(testCase, plan, handle, { settings, rules: loadRules() }));
  onTestFinished(() => scheduler.cancel([{ ...handle, jobId }]));
  await vi.waitUntil(() => scheduler.seemsEnded(handle), { timeout: 110_000, interval: 100 });
  const read = (name) => readFileSync(join(dir, name), "utf8");
  return { dir, read, log: read("job.log"), leftBehind: readdirSync(temp).filter((name) => name.startsWith("disagg")) };
}

it("names the settings to change when Node.js does not run", async () => {
  const { read, log } = await run(SIMULATOR, [], { node: "/absent/node" });
  expect(read("node_check.out")).toMatch(/does not run as \/absent\/node .*set node .* or node_image/);
  expect(log).not.toContain("starting prefill_0");
});

it("waits for a service, and samples the servers", async () => {
  const { log, dir } = await run({
    ...SIMULATOR,
    services: [
      {
        name: "greeter",
        command: ["bash", "-c", "echo up on {node} 1; exec sleep 100"],
        readiness: { log: { pattern: "^up on .* \\d$" } },
      },
    ],
    observability: { tachometer: { enabled: true, default_exporters: false } },
    benchmark: { type: "custom", command: 'until [ -s "$DISAGG_OUTPUT"/*/decode_0.prom ]; do sleep 0.1; done' },
  });
  expect(log).toMatch(/ready: a completion[\s\S]*ready: service greeter[\s\S]*ended with status 0/);
  expect(existsSync(join(dir, "identity"))).toBe(false);
});

describeWith(["dynamo", "tokenizer", "nginx"], "with the real Dynamo", () => {
  const services = ["dynamo", "nginx"];

  it("serves through etcd, NATS and nginx, records the version, and leaves no data behind", async () => {
    const { log, dir, leftBehind } = await run(
      {
        ...MOCKER,
        frontend: { nginx_session_affinity: true },
        services: [{ name: "nats", type: "nats", options: { max_payload_mb: 80 } }],
      },
      services,
    );
    expect(log).toMatch(
      /ready: a completion from frontend 0[\s\S]*ready: a completion from the endpoint[\s\S]*ended with status 0/,
    );
    expect([leftBehind, (await readIdentity(dir))["frameworks.dynamo"]]).toEqual([
      [],
      expect.stringMatching(/^\d+\.\d+/),
    ]);
  });

  it("ends before the frontend starts if another version was expected", async () => {
    const { log, read, leftBehind } = await run({ ...MOCKER, identity: { frameworks: { dynamo: "0.0.1" } } }, services);
    expect(read("identity.out")).toMatch(/identity mismatch: the config has identity.frameworks.dynamo 0.0.1/);
    expect([log.includes("starting frontend_0"), leftBehind]).toEqual([false, []]);
  });
});

describeWith(["sglang-router", "node-exporter"], "with the real SGLang router and node exporter", () => {
  it("counts simulator workers, and samples the node", async () => {
    const { log } = await run(
      {
        ...SIMULATOR,
        roles: { prefill: { nodes: 1, workers: 1, gpus: 1 }, decode: { nodes: "colocate", workers: 2, gpus: 1 } },
        frontend: { type: "sglang-router", args: { "worker-startup-check-interval": 1 } },
        observability: { tachometer: { enabled: true, default_exporters: false, node_exporter: { port: 9101 } } },
        benchmark: {
          type: "custom",
          command: 'until grep -qs ^node_memory "$DISAGG_OUTPUT"/*/node_exporter_0.prom; do sleep 0.1; done',
        },
      },
      ["sglang-router"],
    );
    expect(log).toMatch(/ready: \/workers[\s\S]*ready: a completion[\s\S]*ended with status 0/);
  });
});
