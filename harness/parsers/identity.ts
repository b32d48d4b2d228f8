import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

/**
 * What really ran, from the fingerprints under a job's `identity/`: `frameworks.dynamo`, `model.revision`, `gpu.model`,
 * `image.digest` and so on. Where nodes differ, a key holds each value once, in order. Empty if nothing was recorded.
 */
export async function readIdentity(dir: string): Promise<Record<string, string>> {
  const folder = join(dir, "identity");
  const names = await readdir(folder).catch(() => []);
  const values = new Map<string, Set<string>>();
  for (const name of names.filter((each) => each.endsWith(".txt"))) {
    const content = await readFile(join(folder, name), "utf8").catch(() => "");
    for (const [, key = "", value = ""] of content.matchAll(/^([\w.-]+)=(.+)$/gm)) {
      // The attempt has its nodes already, and they differ from run to run.
      if (key !== "node") values.set(key, (values.get(key) ?? new Set<string>()).add(value.trim()));
    }
  }
  return Object.fromEntries(
    [...values.keys()].sort().map((key) => [key, [...(values.get(key) ?? [])].sort().join(", ")]),
  );
}
