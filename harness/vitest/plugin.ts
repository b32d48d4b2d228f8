import type { Plugin } from "vitest/config";
import { InputError, UsageError } from "../support/errors.ts";

/** With `DISAGG=1`, Vitest runs the YAML configs as cluster tests, and nothing else. Without it, this does nothing. */
export function disagg(): Plugin {
  const name = "disagg-harness";
  if (!/^(1|true)$/i.test(process.env.DISAGG ?? "")) return { name };
  // As the user set it, before Vite and Vitest add their own variables: jobs inherit it.
  const env = { ...process.env };
  let configure: typeof import("./configure.ts").configure;
  return {
    name,
    async config() {
      ({ configure } = await import("./configure.ts"));
    },
    configureVitest({ vitest, project }) {
      try {
        configure(vitest, project, env);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        // Vitest would bury the message under a stack trace.
        process.stderr.write(`[disagg] error: ${error.message}\n`);
        process.exit(error instanceof UsageError ? 2 : 1);
      }
    },
  };
}
