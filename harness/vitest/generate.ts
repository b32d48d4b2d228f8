import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { groupsOf } from "../suite/needs.ts";
import type { SelectedTest } from "../suite/select.ts";
import { writeFileAtomically } from "../support/atomic-file.ts";

const GENERATED = ".disagg";
const WORKER = fileURLToPath(new URL("./worker.js", import.meta.url));

/**
 * Writes real test files, since Vitest finds, lists and shards only those. A waiting file holds a worker, so there are
 * few: one for each GPU type, or exactly `fileCount`. Returns their paths under `root`.
 */
export function generateTestFiles(root: string, tests: SelectedTest[], fileCount?: number): string[] {
  if (tests.length === 0) return [];
  const groups = new Map<string, string[]>();
  for (let shard = 1; shard <= (fileCount ?? 0); shard++) groups.set(`part${shard}`, []);
  // A test shares a shard with those that it needs.
  const ties = groupsOf(tests);
  for (const [index, { id, gpuType }] of tests.entries()) {
    const name = fileCount ? `part${((ties[index] ?? 0) % fileCount) + 1}` : (gpuType?.replace(/\W+/g, "-") ?? "other");
    groups
      .set(name, groups.get(name) ?? [])
      .get(name)
      ?.push(id);
  }
  // Runs side by side cannot overwrite each other's files, and shards on different machines agree on the names.
  const digest = createHash("sha256")
    .update(JSON.stringify([...groups]))
    .digest("hex");
  const folder = join(GENERATED, BigInt(`0x${digest.slice(0, 10)}`).toString());

  writeIfChanged(join(root, GENERATED, ".gitignore"), "*\n");
  return [...groups].map(([name, ids]) => {
    const path = join(folder, `${name}.disagg.mjs`);
    writeIfChanged(join(root, path), sourceOf(ids, relative(join(root, folder), WORKER)));
    return path;
  });
}

function sourceOf(ids: string[], worker: string): string {
  return [
    "// Generated from the YAML configs by disagg-harness.",
    'import { test } from "vitest";',
    `import { clusterTests } from ${JSON.stringify(worker)};`,
    'const job = clusterTests((file) => import(/* @vite-ignore */ file + "?raw"));',
    // Literal names, because `vitest list` may read the file without running it.
    ...ids.map((id) => `test.concurrent(${JSON.stringify(id)}, (context) => job(context));`),
    "",
  ].join("\n");
}

function writeIfChanged(path: string, content: string): void {
  if (!existsSync(path) || readFileSync(path, "utf8") !== content) writeFileAtomically(path, content);
}
