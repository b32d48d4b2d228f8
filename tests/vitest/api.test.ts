import { expect, test } from "vitest";
import { loadConfig, parseResults } from "../../harness/index.ts";
import { SERVING } from "../parsers/samples.ts";
import { createProject, customConfig } from "../support/project.ts";

test("loadConfig gives each variant with its problems, and no secret", async () => {
  const base = customConfig({ environment: { HF_TOKEN: "hf_planted_value" } });
  const { root } = createProject({
    "configs/h100/a.yaml": { base, override_good: { name: "good" }, override_bad: { benchmrk: {} } },
  });
  const configs = await loadConfig("configs/h100/a.yaml", { cwd: root, env: {}, set: ["thresholds[0].min=7"] });
  expect(configs).toMatchObject([
    { id: "h100/a:override_bad", errors: [{ key: expect.stringContaining("benchmrk") }], yaml: undefined },
    { id: "h100/a:override_good", errors: [], gpuType: "h100", thresholds: [{ min: 7 }], yaml: expect.any(String) },
  ]);
  expect(JSON.stringify(configs)).not.toContain("hf_planted_value");
  expect(await loadConfig("gone.yaml", { cwd: root, env: {} })).toMatchObject([{ id: "gone", errors: [{}] }]);
});

test("parseResults reads a result file, and refuses any other", async () => {
  const results = [{ point: { concurrency: 2 }, metrics: { output_throughput: 5 } }];
  const { path } = createProject({ "out.json": JSON.stringify({ results }) });
  expect(await parseResults(path("out.json"))).toMatchObject({ results });
  await expect(parseResults(path("package.json"))).rejects.toThrow("no result of a known format");
});

test("parseResults notes that the client limited a run", async () => {
  const { path } = createProject({ "out.json": JSON.stringify({ ...SERVING, client_limited: true }) });
  const why = expect.stringContaining("could not keep up");
  expect(await parseResults(path("out.json"))).toMatchObject({ clientLimit: why, notes: [why] });
});
