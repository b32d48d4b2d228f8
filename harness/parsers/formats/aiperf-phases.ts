import { readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { JsonObject } from "../format.ts";
import { parseObject } from "../json-scanner.ts";
import { isObject } from "../values.ts";

export function isWarmupPhase(phase: JsonObject): boolean {
  const kind = phase.kind ?? phase.phase_kind ?? phase.name ?? phase.phase_name;
  return kind === "warmup" || phase.exclude_from_results === true;
}

/** aiperf exports each phase again under `phases/<name>/`. Nothing inside a warm-up's files says what they are. */
export async function isAiperfWarmup(path: string): Promise<boolean> {
  const folder = dirname(resolve(path));
  if (basename(dirname(folder)) !== "phases") return false;
  const name = basename(folder);
  const manifest = await readFile(join(folder, "../../phase_manifest.json"), "utf8").catch(() => "{}");
  const phases = parseObject(manifest)?.phases;
  const listed = Array.isArray(phases) ? phases.filter(isObject).find((each) => each.phase_name === name) : undefined;
  return isWarmupPhase(listed ?? { name });
}
