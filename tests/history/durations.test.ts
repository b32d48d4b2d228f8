import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject, customConfig } from "../support/project.ts";
import { RUNS } from "./nights.ts";

async function estimateOf(project, args = [], env = {}) {
  const { stdout, stderr, exitCode } = await project.disagg(["plan", "--json", ...args], env);
  return { ...JSON.parse(stdout).estimate, stderr, exitCode };
}

test.concurrent("plan estimates a list from its time limits, without its waived tests", async (context) => {
  const limited = (time_limit, keys) => customConfig({ slurm: { time_limit }, ...keys });
  const files = {
    "configs/a.yaml": limited("01:00:00"),
    "configs/b.yaml": limited("03:00:00"),
    "configs/c.yaml": limited("01:30:00", { test: { needs: ["a"] } }),
    "configs/d.yaml": limited("08:00:00", { test: { waive: { reason: "bug 1" } } }),
    "srtslurm.yaml": { gpus_per_node: 4 },
  };
  const project = createProject(files, { context });
  expect(await estimateOf(project)).toMatchObject({
    gpuHours: 22,
    seconds: 3 * 3600,
    jobs: [
      { id: "b", startsAfter: 0, source: "time_limit" },
      { id: "a", startsAfter: 0 },
      { id: "c", startsAfter: 3600 },
    ],
  });
  expect((await project.disagg(["plan"], { DISAGG_MAX_NODES: "1" })).stdout).toContain(
    "Estimate: 3 jobs, 5 in flight, at most 1 node: 22.0 GPU-hours in 5h 30m.",
  );
  // Nothing listens there, and nothing is asked.
  const inS3 = { DISAGG_HISTORY: "s3://nights/history", AWS_ENDPOINT_URL: "http://127.0.0.1:9" };
  expect(await estimateOf(project, [], inS3)).toMatchObject({ unreadHistory: "s3://nights/history", stderr: "" });
});

test.concurrent("plan names a job that is wider than max_nodes, and does not count it", async (context) => {
  const wide = customConfig({ resources: { gpu_type: "h100", nodes: 3 } });
  const files = { "configs/a.yaml": customConfig(), "configs/wide.yaml": wide };
  const project = createProject(files, { env: { DISAGG_MAX_NODES: "2" }, context });
  expect(await estimateOf(project)).toMatchObject({ seconds: 3600, jobs: [{ id: "a" }], tooWide: ["wide"] });
  expect((await project.disagg(["plan"])).stdout).toContain("wide needs more nodes than max_nodes allows");
});

test.concurrent("a recorded duration orders the next run and its estimate", async (context) => {
  const files = { "configs/a.yaml": customConfig(), "configs/b.yaml": customConfig() };
  const project = createProject(files, { env: { DISAGG_SCHEDULER: "local", DISAGG_BATCH_SIZE: "1" }, context });
  const submitted = async () => {
    expect((await project.vitest()).exitCode).toBe(0);
    return project.journal("intent").map(({ key }) => key);
  };
  expect(await submitted()).toEqual(["a", "b"]);

  const file = `${RUNS}/${readdirSync(project.path(RUNS))[0]}`;
  const record = JSON.parse(project.read(file));
  expect(record.tests.map(({ seconds }) => seconds)).toEqual([expect.any(Number), expect.any(Number)]);
  [record.tests[0].seconds, record.tests[1].seconds] = [100, 500];
  project.write(file, JSON.stringify(record));
  expect(await estimateOf(project)).toMatchObject({
    seconds: 600,
    jobs: [{ id: "b", source: "history" }, { id: "a" }],
  });
  expect(await submitted()).toEqual(["b", "a"]);

  project.write(file, "{");
  expect(await estimateOf(project)).toMatchObject({
    exitCode: 0,
    seconds: 7200,
    stderr: expect.stringMatching(/damaged.*goes by time limits/),
  });
});

test.concurrent("a long list starts in the same order, although its leaders go before the rest is planned", async (context) => {
  const limited = (hours, test) => customConfig({ slurm: { time_limit: `0${hours}:00:00` }, test });
  const waived = Array.from({ length: 100 }, (_, index) => [`w${index}`, limited(9, { waive: { reason: "bug 1" } })]);
  const configs = [
    ...Object.entries({ a: limited(1), b: limited(3), c: limited(2), d: limited(8, { requires_env: ["UNSET"] }) }),
    ...waived,
  ];
  const files = Object.fromEntries(configs.map(([id, config]) => [`configs/${id}.yaml`, config]));
  const project = createProject(files, { env: { DISAGG_SCHEDULER: "local", DISAGG_BATCH_SIZE: "2" }, context });
  expect((await project.vitest()).stderr).toContain("104 tests: 1 invalid, 100 waived, 3 passed");
  expect(project.journal("intent").map(({ key }) => key)).toEqual(["b", "c", "a"]);
});
