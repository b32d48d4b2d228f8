import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { removeSamples, SERVING, save } from "./samples.ts";

afterAll(removeSamples);

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const disagg = (...args) => spawnSync(process.execPath, [MAIN, ...args], { encoding: "utf8" });

test("disagg parse prints figures with their units, or JSON", () => {
  expect(disagg("parse", save(SERVING)).stdout).toMatch(/concurrency=8\n(.*\n)* {2}ttft_ms.p50 +31.5 ms\n/);
  const { stdout } = disagg("parse", save("rate 3\n"), "--pattern", "rate (?<goodput>.+)", "--json");
  expect(JSON.parse(stdout)).toEqual({ format: "pattern", results: [{ point: {}, metrics: { goodput: 3 } }] });
});

test("disagg triage applies a site's rules", () => {
  const rules = save("rules: [{class: gpu_fault, pattern: too hot}]", "rules.yaml");
  const { stdout } = disagg("triage", save("GPU 3 is too hot\n"), "--rules", rules, "--json");
  expect(JSON.parse(stdout)).toMatchObject({ class: "gpu_fault", evidence: { line: 1 } });
});

test.each(["parse", "triage"])("disagg %s names a missing file", (command) => {
  expect(disagg(command, "absent.log")).toMatchObject({ status: 1, stderr: "disagg: absent.log does not exist\n" });
});
