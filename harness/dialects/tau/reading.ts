import type { TauConfig } from "../../config/catalogue/tau.ts";
import type { Findings } from "../../config/findings.ts";
import { type Mapping, textOf, treeAt } from "../../config/tree.ts";

/** The first that is set wins. */
export const ALIASES = {
  name: ["run.name", "name"],
  engine: ["run.engine", "engine"],
  image: ["runtime.image", "run.image", "image"],
  entrypoint: ["run.entrypoint", "run.script", "entrypoint", "script"],
  kind: ["workflow.workload_kind", "run.workload_kind", "compute.workload_kind"],
  tier: ["policy.priority_tier", "policy.priority"],
};

/** One config, with its aliases and defaults settled. */
export interface Reading {
  config: TauConfig;
  tree: Mapping;
  findings: Findings;
  name: string;
  isRay: boolean;
  launcher: "python" | "torchrun" | "ray-train" | "ray-tune";
  /** Without Ray's head. */
  pods: number;
  /** Of each of them. */
  gpus: number;
  /** What keeps it from being submitted, though it can be planned. */
  unfilled: { key: string; message: string }[];
}

/** The alias that holds, or the last one if none is set. */
export function aliased(tree: Mapping, name: keyof typeof ALIASES): { key: string; value?: string } {
  const all = ALIASES[name].map((key) => ({ key, value: textOf(treeAt(tree, key.split(".")))?.trim() }));
  return all.find(({ value }) => value) ?? { key: name === "entrypoint" ? name : (ALIASES[name].at(-1) as string) };
}

export function startReading(config: TauConfig, tree: Mapping, findings: Findings): Reading {
  const { compute = {}, execution = {}, policy = {} } = config;
  const engine = aliased(tree, "engine").value ?? aliased(tree, "kind").value;
  const raySigns = [compute.workers, compute.gpus_per_worker, config.run?.working_dir, config.runtime?.pip];
  const isRay = engine ? /^ray/i.test(engine) : raySigns.some((sign) => sign !== undefined);
  const shaped = /^(\d+)x/i.exec(policy.shape ?? "")?.[1];
  if (!isRay && shaped && Number(shaped) !== (compute.gpus ?? Number(shaped))) {
    findings.error("policy.shape", `has ${shaped} GPUs, but compute.gpus is ${compute.gpus}`);
  }
  return {
    config,
    tree,
    findings,
    name: aliased(tree, "name").value ?? "",
    isRay,
    launcher: execution.launcher ?? (isRay ? "ray-train" : "python"),
    pods: (isRay ? compute.workers : execution.nodes) ?? 1,
    gpus: isRay ? (compute.gpus_per_worker ?? 1) : (compute.gpus ?? Number(shaped ?? 0)),
    unfilled: [],
  };
}
