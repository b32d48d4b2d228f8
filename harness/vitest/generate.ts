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
 * Writes real test files, since Vitest finds, lists and shards only those. There is one for each shard: the tests of
 * a file are announced together, and only so are they all ranked before the first job. Returns their paths under `root`.
 */
export function generateTestFiles(root: string, tests: SelectedTest[], shards: number): string[] {
  if (tests.length === 0) return [];
  // A test shares a shard with those that it needs.
  const ties = groupsOf(tests);
  const parts = Array.from({ length: shards }, (_, shard) =>
    tests.filter((_, index) => (ties[index] ?? 0) % shards === shard).map(({ id }) => id),
  );
  // Runs side by side cannot overwrite each other's files, and shards on different machines agree on the names.
  const digest = createHash("sha256").update(JSON.stringify(parts)).digest("hex");
  const folder = join(GENERATED, BigInt(`0x${digest.slice(0, 10)}`).toString());

  writeIfChanged(join(root, GENERATED, ".gitignore"), "*\n");
  return parts.map((ids, index) => {
    const path = join(folder, `${shards > 1 ? `part${index + 1}` : "tests"}.disagg.mjs`);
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
