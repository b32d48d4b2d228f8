import { expect, test } from "vitest";
import { historyStoreOf } from "../../harness/suite/history-store.ts";
import { openProject } from "../../harness/suite/project.ts";
import { folderWith, indent, SIMULATOR } from "../dialects/load.ts";

const RECIPE = `${SIMULATOR}reporting: {s3: {bucket: nights, prefix: perf}}\n`;

function locationWith(files) {
  const root = folderWith({ "package.json": "{}", ...files });
  const project = openProject(root, {}, {}, () => {});
  return historyStoreOf(project, () => {}).location.replace(root, "");
}

test.for([
  ["a config", { "configs/a.yaml": RECIPE }],
  ["a recipe outside the configs", { "configs/a.yaml": "extends: ../recipes/r.yaml", "recipes/r.yaml": RECIPE }],
  [
    "what such a recipe extends",
    {
      "configs/a.yaml": 'extends: ["../my recipes/r.yml"]',
      "my recipes/r.yml": "extends: s.yaml",
      "my recipes/s.yaml": RECIPE,
    },
  ],
  [
    "a recipe whose variant is selected",
    {
      "configs/a.yaml": "extends:\n  - ../r.yaml:override_x # why",
      "r.yaml": `base:\n${indent(RECIPE)}override_x: {name: x}`,
    },
  ],
])("the history is in the bucket that is named by %s", ([, files]) => {
  expect(locationWith(files)).toBe("s3://nights/perf/history");
});

test("the history stays on disk if no file names a bucket, also when files extend each other", () => {
  const files = { "configs/a.yaml": "extends: ../b.yaml", "b.yaml": "extends: [configs/a.yaml, gone.yaml]" };
  expect(locationWith(files)).toBe("/reports/history");
});
