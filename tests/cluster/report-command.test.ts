import { appendFileSync, cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { night, verdict } from "../reports/night.ts";
import { until } from "../schedulers/jobs.ts";
import { createProject, customConfig } from "../support/project.ts";

const FILES = ["report.html", "summary.md", "results.csv", "junit.xml", "failed.txt", "results.json"];
const env = { DISAGG_SCHEDULER: "local", HF_TOKEN: "hf_planted_value" };

test("shards leave every report, which disagg report makes again and merges", async () => {
  const before = 'echo "loading with $HF_TOKEN"; echo "CUDA out of memory"; exit 1';
  const project = createProject(
    { "configs/a.yaml": customConfig(), "configs/b.yaml": customConfig({ before }) },
    { env },
  );
  const step = { GITHUB_STEP_SUMMARY: project.path("step.md") };
  for (const shard of [1, 2]) {
    await project.vitest(["--shard", `${shard}/2`], step);
    cpSync(project.path("reports", project.results().run.id), project.path(`artifacts/${shard}/run`), {
      recursive: true,
    });
  }
  const read = (folder) => FILES.map((name) => project.read(`${folder}/${name}`));
  expect(project.read("step.md")).toBe([1, 2].map((shard) => `${read(`artifacts/${shard}/run`)[1]}\n`).join("\n"));

  const original = read("reports/latest");
  for (const name of FILES.slice(0, -1)) rmSync(project.path("reports/latest", name));
  await project.disagg(["report"]);
  expect(read("reports/latest")).toEqual(original);

  rmSync(project.path("reports"), { recursive: true });
  const merged = await project.disagg(["report", "artifacts", "--out", "artifacts/all", "--json"]);
  const tests = Object.fromEntries(JSON.parse(merged.stdout).tests.map((each) => [each.id, each]));
  expect([merged.exitCode, tests.a.status, tests.a.kind, tests.b.status]).toEqual([1, "passed", "ranks", "failed"]);
  expect(tests.a.attempts[0].benchmarkAt <= tests.a.attempts[0].endedAt).toBe(true);
  expect(project.read("artifacts/all/report.html")).toContain('"loading with [secret]","CUDA out of memory"');
  expect(read("artifacts/all").join()).not.toContain(env.HF_TOKEN);

  const green = tests.a.run === JSON.parse(read("artifacts/1/run")[5]).run.id ? 1 : 2;
  const half = await project.disagg(["report", `artifacts/${green}`]);
  expect([half.exitCode, half.stderr]).toEqual([
    1,
    expect.stringContaining(`Shard ${3 - green} of 2 on local is missing`),
  ]);
  expect(readdirSync(project.path("reports"))).toEqual([expect.stringMatching(/^merged-/)]);
});

test("a killed run is reported from its journal, and the command in that report finishes it", async () => {
  const before = 'until [ -e "$RELEASE" ]; do sleep 0.2; done';
  const project = createProject(
    { "configs/a.yaml": customConfig(), "configs/b.yaml": customConfig({ before }) },
    { env },
  );
  const release = { RELEASE: project.path("release") };
  const run = project.vitest([], release);
  await until(() => project.journal("verdict").length === 1 && project.journal("submitted").length === 2);
  run.kill("SIGKILL");
  await run;
  appendFileSync(project.path("reports/latest/journal.jsonl"), '{"type":"verd');
  expect(existsSync(project.path("reports/latest/results.json"))).toBe(false);

  const report = await project.disagg(["report"]);
  project.write("release", "");
  const { run: facts, tests } = project.results();
  expect([report.exitCode, facts.unfinished, tests.map(({ status }) => status)]).toEqual([
    1,
    true,
    ["passed", "cancelled"],
  ]);
  expect(facts.leftBehind).toMatchObject([{ test: "b", jobId: tests[1].attempts[0].jobId }]);
  expect(project.read("reports/latest/summary.md")).toContain(`DISAGG=1 DISAGG_RESUME=${facts.id} npx vitest`);

  expect((await project.vitest([], { ...release, DISAGG_RESUME: facts.id })).exitCode).toBe(0);
  expect((await project.disagg(["report", facts.id])).exitCode).toBe(0);
  expect(project.read("reports/latest/summary.md")).toMatch(/^## 🟢 2 of 2 tests passed\n/);
});

test("bad input is named", async () => {
  const stored = (id) => JSON.stringify(night([verdict("a")], { id }));
  const project = createProject({
    ...{ "one/results.json": stored("1"), "two/results.json": stored("2"), "empty/notes.txt": "" },
    ...{ "torn.json": stored("3").slice(0, 99), "later.json": '{"format": 2}', "other.json": '{"format": 1}' },
  });
  for (const [args, exitCode, message] of [
    [[], 1, "there is no run yet"],
    [["empty"], 1, "holds no run"],
    [["torn.json"], 1, "torn.json cannot be read"],
    [["later.json"], 1, "upgrade disagg-harness"],
    [["other.json"], 1, "does not hold the results of a run"],
    [["one", "two", "--out", "one"], 2, "holds run 1, whose reports would be lost"],
    [["one", "--out", "torn.json"], 1, "could not write the reports"],
  ]) {
    expect(await project.disagg(["report", ...args])).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(message),
    });
  }
});
