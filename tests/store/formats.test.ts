import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJournal } from "../../harness/store/journal.ts";
import { CHECKOUT, createProject } from "../support/project.ts";

// A run as format 1 stored it. Never edit it: a new format gets a fixture of its own.
const FORMAT_1 = join(CHECKOUT, "tests/store/fixtures/format-1");
const RUN = "20261225-071606-702b11";
const VERDICTS = [
  { id: "slow", status: "regressed", results: [{ point: { concurrency: 8 }, metrics: { output_throughput: 90 } }] },
  { id: "broken", status: "failed", cause: { class: "gpu_oom" } },
];
const byId = (tests) => VERDICTS.map(({ id }) => tests.find((each) => each.id === id));

test("a run of format 1 is reported, replayed and resumed", async () => {
  const project = createProject();
  cpSync(FORMAT_1, project.path("reports"), { recursive: true });
  symlinkSync(RUN, project.path("reports/latest"));
  const testsOf = async (...args) => byId(JSON.parse((await project.disagg([...args, "--json"])).stdout).tests);

  expect(await testsOf("report", `reports/${RUN}/results.json`, "--out", "out")).toMatchObject(VERDICTS);
  expect(await testsOf("rerun", "--failed")).toMatchObject(VERDICTS);
  expect((await project.vitest(["--resume"])).exitCode).toBe(1);
  expect(byId(project.results().tests)).toMatchObject(VERDICTS);
  expect(project.journal("intent")).toHaveLength(2);
});

test("a journal of a later format is refused by name", () => {
  const { path } = createProject({ "run/journal.jsonl": '{"type":"run","format":2,"run":{}}\n' });
  expect(() => readJournal(path("run"))).toThrow("format 2, from a later release");
});
