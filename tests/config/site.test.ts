import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSite } from "../../harness/config/site.ts";
import { folderWith } from "../dialects/load.ts";

test("is found up to two folders above, and its paths are made absolute", () => {
  const root = folderWith({ "srtslurm.yaml": "output_dir: out\nsrtctl_root: $HOME/srt\npreflight: no\n" });
  expect(loadSite(join(root, "a/b"), { HOME: "/h" }).site).toEqual({
    file: join(root, "srtslurm.yaml"),
    output_dir: join(root, "out"),
    srtctl_root: "/h/srt",
    preflight: false,
  });
  expect(loadSite(join(root, "a/b/c"), {}).site).toEqual({});
});

test("SRTSLURM_CONFIG comes first, and must exist", () => {
  const root = folderWith({ "srtslurm.yaml": "cluster: a", "other.yaml": "cluster: b" });
  expect(loadSite(root, { SRTSLURM_CONFIG: "other.yaml" }).site.cluster).toBe("b");
  expect(() => loadSite(root, { SRTSLURM_CONFIG: "gone.yaml" })).toThrow(/gone.yaml, which does not exist/);
});

test("an invalid file is an error that lists every problem", () => {
  const root = folderWith({ "srtslurm.yaml": "default_acount: a\ngpus_per_node: many\ndefault_time_limit: 60\n" });
  expect(() => loadSite(root, {})).toThrow(/:1: .*default_account\?\n.*:2: gpus_per_node.*\n.*:3: .*ambiguous/);
});

test("keys with no effect say so, without their values", () => {
  const root = folderWith({ "srtslurm.yaml": "cloud: {a: b}\nreporting: {s3: {bucket: b, archive: [hunter2]}}\n" });
  const { warnings } = loadSite(root, {});
  expect(warnings.map(({ key }) => key)).toEqual(["cloud", "reporting.s3.archive"]);
  expect(JSON.stringify(warnings)).not.toContain("hunter2");
});
