import { expect, test } from "vitest";
import { loadSettings } from "../../harness/config/settings.ts";
import { createProject } from "../support/project.ts";

const quiet = () => {};

test("a flag beats the environment, which beats the file, which beats the default", () => {
  const { root, path } = createProject({
    "disagg.yaml": "batch_size: 1\nqueue_timeout: 1h30m\ntrack: file\nreports: out",
    "sub/x": "",
  });
  expect(
    loadSettings(path("sub"), { DISAGG_BATCH_SIZE: "2", DISAGG_TRACK: "env" }, { batch_size: "3" }, quiet),
  ).toMatchObject({
    batch_size: 3,
    track: "env",
    queue_timeout: 5400,
    reports: path("out"),
    configs: path("configs"),
    root,
  });
});

test("a bad DISAGG_BATCH_SIZE warns and gives 5, and any other bad value is an error", () => {
  const { root } = createProject({ "disagg.yaml": "batch_size: 1" });
  const warnings = [];
  expect(loadSettings(root, { DISAGG_BATCH_SIZE: "ten" }, {}, (warning) => warnings.push(warning)).batch_size).toBe(5);
  expect(warnings).toEqual(['DISAGG_BATCH_SIZE: expected a whole number, got "ten"; using 5']);
  expect(() => loadSettings(root, { DISAGG_SIMULATE: "maybe" }, {}, quiet)).toThrow(
    "DISAGG_SIMULATE: expected true or false",
  );
});

test("text that looks like a number keeps its spelling", () => {
  const { root } = createProject({ "disagg.yaml": "track: 1.10\nlabel: {commit: 123e456, build: 007}\nmax_nodes: 72" });
  expect(loadSettings(root, {}, {}, quiet)).toMatchObject({
    track: "1.10",
    label: { commit: "123e456", build: "007" },
    max_nodes: 72,
  });
});

test("all of the file's problems are reported at once, with their lines", () => {
  const { root } = createProject({ "disagg.yaml": "batchsize: 1\n\npoll_interval: soon" });
  expect(() => loadSettings(root, {}, {}, quiet)).toThrow(
    /disagg\.yaml:1: batchsize: unknown setting\. Did you mean batch_size\?\n.*disagg\.yaml:3: poll_interval: expected a time/,
  );
});
