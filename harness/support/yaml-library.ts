import { createRequire } from "node:module";

let library: typeof import("yaml") | undefined;

/** The `yaml` package, loaded at its first use: most commands never need it. */
export function yaml(): typeof import("yaml") {
  library ??= createRequire(import.meta.url)("yaml") as typeof import("yaml");
  return library;
}
