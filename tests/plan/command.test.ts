import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, it } from "vitest";
import { folderWith } from "../dialects/load.ts";
import { config } from "./planned.ts";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

function plan(...args) {
  const cwd = folderWith({
    "good.yaml": config({ engine: "trtllm", environment: { HF_TOKEN: "hf_not_a_real_one", ENROOT_ALLOW_DEV: "yes" } }),
    "bad.yaml": config({ roles: { agg: { nodes: 1, workers: 9 } } }),
    "srtslurm.yaml": "default_partition: batch\n",
  });
  const env = { SRTSLURM_CONFIG: join(cwd, "srtslurm.yaml") };
  return execa(process.execPath, [MAIN, "plan", ...args], { cwd, env, reject: false });
}

it("prints every case as JSON, valid or not, and no secret", async () => {
  const { stdout, exitCode } = await plan("good.yaml", "bad.yaml", "--json");
  const [good, bad] = JSON.parse(stdout).cases;
  expect(good).toMatchObject({
    file: "good.yaml",
    name: "job",
    errors: [],
    nodes: 2,
    sbatch: [{ partition: "batch" }],
  });
  expect(good.files).toHaveProperty(["trtllm_config_decode.yaml"]);
  expect(bad).toMatchObject({ steps: [], errors: [{ key: "roles.agg.workers", line: expect.any(Number) }] });
  expect([exitCode, stdout.includes("hf_not_a_real_one")]).toEqual([1, false]);
});

it("prints a map for people", async () => {
  expect(await plan("good.yaml")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/node02 {2}D0 {2}D0 {2}D0 {2}D0\n/),
  });
});

it("prints a script that bash can read", async () => {
  const { stdout } = await plan("good.yaml", "--script");
  expect(stdout).toMatch(/^#!.*\n(#SBATCH .*\n)*#SBATCH --partition=batch\n/);
  expect(stdout).not.toContain("hf_not_a_real_one");
  expect(stdout).toContain("main() {\n  export ENROOT_ALLOW_DEV=yes\n");
  expect((await execa("bash", ["-n"], { input: stdout, reject: false })).exitCode).toBe(0);
});
