import { resolve } from "node:path";
import type { Threshold } from "../model/case.ts";
import type { Problem } from "../model/problem.ts";

export interface LoadConfigOptions {
  /** Where the path starts, and where `disagg.yaml` and `srtslurm.yaml` are looked for. */
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** As `--set`, `--unset` and `--image`. */
  set?: string[];
  unset?: string[];
  image?: string[];
}

/** One test of a config file. */
export interface LoadedConfig {
  id: string;
  name: string;
  tags: string[];
  gpuType?: string;
  /** All that `disagg validate` would report. It can run if there are no errors. */
  errors: Problem[];
  warnings: Problem[];
  thresholds: Threshold[];
  /** This variant alone, merged and edited, without secrets. Absent if it did not load. */
  yaml?: string;
}

/** The tests of a config of any dialect: one for each variant. A bad file gives errors, and does not throw. */
export async function loadConfig(path: string, options: LoadConfigOptions = {}): Promise<LoadedConfig[]> {
  const [{ loadPath }, { planTest }, { openProject }] = await Promise.all([
    import("../suite/load-path.ts"),
    import("../suite/planned.ts"),
    import("../suite/project.ts"),
  ]);
  const { cwd = ".", env = process.env, set, unset, image } = options;
  const project = openProject(resolve(cwd), env, { set, unset, image }, () => {});
  return loadPath(resolve(cwd, path), project).map((test) => {
    const { id, name, tags, gpuType, errors, warnings, case: testCase } = planTest(test, project.settings);
    const thresholds = testCase?.thresholds ?? [];
    return { id, name, tags, gpuType, errors, warnings, thresholds, yaml: testCase?.source.resolved };
  });
}
