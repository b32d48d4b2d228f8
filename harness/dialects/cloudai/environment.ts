import type { Findings } from "../../config/findings.ts";
import type { Job } from "../../model/job.ts";
import { shellQuote } from "../../support/shell.ts";

const VARIABLE = /(\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\})/;

/**
 * CloudAI writes `extra_env_vars` into a script unquoted, and its files count on that: `"/opt/lib:${PATH}"`.
 * So quotes around a value go, and the step's shell fills in variables. No command is run.
 */
export function withShellValues<J extends Job>(job: J, findings: Findings): J {
  const env = { ...job.env };
  const exports: string[] = [];
  for (const [name, written] of Object.entries(job.env)) {
    if (typeof written !== "string") continue;
    const [, quote, value = written] = /^(["'])((?:(?!\1).)*)\1$/s.exec(written) ?? [];
    const parts = quote === "'" ? [value] : value.split(VARIABLE);
    if (quote !== "'" && parts.some((part, index) => index % 2 === 0 && /\$[({]|`/.test(part))) {
      findings.warn(`extra_env_vars.${name}`, "only plain variables are filled in: the rest stays as written");
    }
    env[name] = value;
    if (parts.length === 1) continue;
    delete env[name];
    exports.push(`export ${name}=${parts.map((part, index) => (index % 2 ? `"${part}"` : shellQuote(part))).join("")}`);
  }
  const lines = [...(job.shellPreamble ? [job.shellPreamble] : []), ...exports];
  return { ...job, env, shellPreamble: lines.join("\n") || undefined };
}
