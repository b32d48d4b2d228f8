import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { describeWith, sharedLab } from "../support/services.ts";

describeWith(["slurm"], "the lab's stand-in for Pyxis", () => {
  let dir = "";
  const inContainer = (mounts: string, script: string) =>
    sharedLab.slurm("srun", "-N1", "--container-image=any", `--container-mounts=${mounts}`, "sh", "-ec", script);

  beforeAll(() => {
    dir = mkdtempSync(join(tmpdir(), "pyxis-"));
    mkdirSync(join(dir, "data"));
    writeFileSync(join(dir, "data", "note"), "mounted");
  });
  afterAll(() => rmSync(dir, { recursive: true }));

  it("shows a step its mounts, and makes no mount point on the host", async () => {
    const mounts = `${dir}/data:/lab-data,${dir}/data/note:${dir}/new/file`;
    expect(await inContainer(mounts, `cp ${dir}/new/file /lab-data/copy; pwd`)).toBe("/");
    expect(readFileSync(join(dir, "data", "copy"), "utf8")).toBe("mounted");
    expect([existsSync("/lab-data"), existsSync(join(dir, "new"))]).toEqual([false, false]);
  });

  it("honours a read-only mount", async () => {
    await expect(inContainer(`${dir}/data:/lab-data:ro`, "touch /lab-data/x")).rejects.toThrow("Read-only file system");
  });

  it("fails the step when a source is missing", async () => {
    await expect(inContainer(`${dir}/absent:/lab-data`, "true")).rejects.toThrow("pyxis: couldn't start container");
  });
});
