import type { Plugin } from "vitest/config";
import { isEnabled } from "./protocol.ts";

/** With `DISAGG=1`, Vitest runs the configs and the `*.disagg.ts` files, and nothing else. Without it, this does nothing. */
export function disagg(): Plugin {
  const name = "disagg-harness";
  if (!isEnabled(process.env)) return { name };
  // The launcher looks for this.
  Reflect.set(globalThis, Symbol.for("disagg-harness.plugin"), true);
  // As the user set it, before Vite and Vitest add their own variables: jobs inherit it.
  const env = { ...process.env };
  let configure: typeof import("./configure.ts").configure;
  return {
    name,
    async config({ test }) {
      // These would start the project's own tests, and are read before `configureVitest`.
      for (const key of ["projects", "browser", "typecheck"] as const) delete test?.[key];
      ({ configure } = await import("./configure.ts"));
    },
    configureVitest: ({ vitest, project }) => configure(vitest, project, env),
  };
}
