import type { Problem } from "../model/problem.ts";
import { WORKLOAD_KEYS, type Workload, type WorkloadOptions, type WorkloadType } from "../model/workload.ts";

/**
 * Applies a type's defaults to options that already have the right shapes.
 * `at` is where they stand in the config: `benchmark` or `accuracy.0`.
 */
export function buildWorkload(
  type: WorkloadType,
  options: Partial<WorkloadOptions>,
  at: string,
): { workload: Workload; errors: Problem[]; warnings: Problem[] } {
  const { required, optional, defaults } = WORKLOAD_KEYS[type];
  const known = new Set<string>([...required, ...optional, ...Object.keys(defaults)]);
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== null);
  const workload = { ...defaults, ...Object.fromEntries(given.filter(([key]) => known.has(key))), type } as Workload;
  return {
    workload,
    errors: requiredKeys(workload)
      .filter((key) => isEmpty((workload as Partial<WorkloadOptions>)[key]))
      .map((key) => ({ key: `${at}.${key}`, message: `${type} needs ${key}` })),
    warnings: given
      .filter(([key]) => !known.has(key))
      .map(([key]) => ({ key: `${at}.${key}`, message: `has no effect: ${type} does not read it` })),
  };
}

function requiredKeys(workload: Workload): (keyof WorkloadOptions)[] {
  const keys: (keyof WorkloadOptions)[] = [...WORKLOAD_KEYS[workload.type].required];
  if (workload.type !== "sa-bench") return keys;
  return workload.dataset_name === "custom" ? [...keys, "dataset_path"] : [...keys, "isl", "osl"];
}

function isEmpty(value: unknown): boolean {
  return value === undefined || (Array.isArray(value) ? value.length === 0 : String(value).trim() === "");
}
