import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Settings } from "../config/settings.ts";

const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));

export interface NewFile {
  path: string;
  content: string;
}

/** The files of a project that runs on the built-in simulator. */
export function starterFiles({ root, configs, reports }: Settings): NewFile[] {
  const copy = (from: string, path: string): NewFile => ({ path, content: readFileSync(join(PACKAGE, from), "utf8") });
  const local = readdirSync(join(PACKAGE, "configs/local")).sort();
  return [
    // A new Vitest config would take the place of a Vite config, and of the project's own test settings with it.
    copy("templates/project/vitest.config.mts", vitestConfigIn(root) ?? join(root, "vitest.config.mts")),
    copy("templates/project/disagg.yaml", join(root, "disagg.yaml")),
    copy("srtslurm.example.yaml", join(root, "srtslurm.example.yaml")),
    ...local.map((name) => copy(`configs/local/${name}`, join(configs, "local", name))),
    copy("testlists/testlist_local.txt", join(root, "testlists/testlist_local.txt")),
    ...(existsSync(reports) ? [] : [{ path: join(reports, ".gitignore"), content: "*\n" }]),
  ];
}

/** The config that Vitest would read. */
export function vitestConfigIn(root: string): string | undefined {
  return ["vitest", "vite"]
    .flatMap((tool) => ["ts", "mts", "cts", "js", "mjs", "cjs"].map((type) => join(root, `${tool}.config.${type}`)))
    .find((path) => existsSync(path));
}
