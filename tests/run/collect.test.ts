import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { collect } from "../../harness/run/collect.ts";
import { redact } from "../../harness/support/redact.ts";
import { lastWords } from "../../harness/triage/last-words.ts";
import { createProject } from "../support/project.ts";

const json = (throughput, concurrency = 4) =>
  JSON.stringify({
    max_concurrency: concurrency,
    completed: 40,
    duration: 2,
    total_output_tokens: 400,
    output_throughput: throughput,
    request_throughput: 20,
  });
const block = (throughput) =>
  [
    "============ Serving Benchmark Result ============",
    "Successful requests:                     40",
    "Benchmark duration (s):                  2.00",
    "Total generated tokens:                  400",
    "Request throughput (req/s):              20.00",
    `Output token throughput (tok/s):         ${throughput}`,
    "=".repeat(50),
    "",
  ].join("\n");

async function found(files, expectation = { files: ["**"], search: true, point: {} }) {
  const { path } = createProject(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`job/${name}`, text])),
  );
  const { results, faults } = await collect(path("job"), expectation, new Set([path("job/server.out")]));
  return { throughputs: results.map((result) => result.metrics.output_throughput), faults };
}

test("a search takes JSON before the same figures in text, and keeps every other measurement", async () => {
  const files = {
    "a.json": json(200.126),
    "again/a.json": json(90),
    "out.log": block("200.13") + block("150.00"),
    "server.out": block("1.00"),
    "notes.txt": "hi",
  };
  expect(await found(files)).toEqual({ throughputs: [200.126, 90, 150], faults: [] });
});

test("a result that is cut short is a fault, even beside a whole one", async () => {
  expect((await found({ "a.json": json(200), "b.json": json(200).slice(0, -20) })).faults).toEqual([
    expect.stringContaining("b.json"),
  ]);
});

test("a search follows no link out of the job's folder", async () => {
  const { path } = createProject({ "yesterday/a.json": json(200), "job/notes.txt": "" });
  symlinkSync(path("yesterday"), path("job/link"));
  expect((await collect(path("job"), { files: ["**"], search: true, point: {} }, new Set())).results).toEqual([]);
});

test("a named file must exist, be a result, and be of the planned point", async () => {
  const expectation = { files: ["a.json"], point: { concurrency: 4 } };
  for (const files of [{ other: "" }, { "a.json": "{}" }, { "a.json": json(200, 8) }]) {
    expect(await found(files, expectation)).toEqual({ throughputs: [], faults: [expect.stringContaining("a.json")] });
  }
});

test("a step's last words leave out Slurm's, and what follows the order to stop", async () => {
  const { path, write } = createProject({
    log: "one\nthe reason\nsrun: error: task 0 exited\n\n[disagg] stopping servers\nbye\n",
  });
  expect(await lastWords(path("log"))).toEqual({ file: path("log"), line: 2, text: "the reason" });
  write("long", `${"key-0123456789".padEnd(505, ".")}\n`);
  expect(redact((await lastWords(path("long"))).text, ["key-0123456789"])).toMatch(/^…\[secret\]\.+$/);
  expect(await lastWords(path("absent"))).toBeUndefined();
});
