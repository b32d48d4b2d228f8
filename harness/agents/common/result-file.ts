import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** The file appears whole or not at all, even if the job is killed. */
export function writeResultFile(path: string, result: object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.partial`, `${JSON.stringify(result)}\n`);
  renameSync(`${path}.partial`, path);
}
