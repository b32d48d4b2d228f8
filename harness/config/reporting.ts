import type { Reporting, S3Settings } from "../model/reporting.ts";
import { InputError } from "../support/errors.ts";
import { variableNamedBy } from "./secrets.ts";

const STATUS_TOKEN = "SRTCTL_STATUS_TOKEN";
export const ANALYSIS_KEY = "OPENROUTER_API_KEY";

/** What holds for one test. */
export function reportingOf(site: Reporting = {}, own: Reporting = {}): Reporting {
  return { ...site, ...own, ai_analysis: { ...site.ai_analysis, ...own.ai_analysis } };
}

/** With no slash at the start, and one at the end unless it is empty. */
export function prefixOf({ prefix }: Pick<S3Settings, "prefix">): string {
  return (prefix || "srtslurm").replace(/^\/+/, "").replace(/([^/])\/*$/, "$1/");
}

export function historyUnder(s3: S3Settings): string {
  return `s3://${s3.bucket}/${prefixOf(s3)}history`;
}

/** Throws if it is written as `$NAME`, and that is not set. */
export function credentialOf(written: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const name = variableNamedBy(written ?? "");
  if (name && !env[name]) throw new InputError(`reporting needs the variable ${name}, which is not set`);
  return (name ? env[name] : written) || undefined;
}

export function statusTokenVariable({ status }: Reporting): string {
  return status?.token_env ?? STATUS_TOKEN;
}

/** The harness's own credentials: the variables that hold some, and the values of all. */
export function ownCredentials(
  reporting: Reporting,
  env: NodeJS.ProcessEnv,
): { variables: string[]; values: string[] } {
  const { status, s3, ai_analysis: analysis } = reporting;
  const written = [s3?.access_key_id, s3?.secret_access_key, analysis?.openrouter_api_key, analysis?.gh_token];
  const variables = [
    ...written.flatMap((each) => variableNamedBy(each ?? "") ?? []),
    ...(status ? [statusTokenVariable(reporting)] : []),
    ...(analysis?.enabled && !analysis.openrouter_api_key ? [ANALYSIS_KEY] : []),
  ];
  const literals = written.flatMap((each) => (each && !variableNamedBy(each) ? each : []));
  return { variables, values: [...literals, ...variables.flatMap((name) => env[name] || [])] };
}

/** A stored config keeps only a name in place of each credential, and the original file may still have it. */
export function withCredentialsOf(stored: Reporting = {}, original: Reporting = {}): Reporting {
  const restored = <T extends object>(section: T, from: T | undefined): T => {
    const pairs = Object.entries(section).map(([key, value]) => {
      return [key, (value === `$${key.toUpperCase()}` && from?.[key as keyof T]) || value];
    });
    return Object.fromEntries(pairs);
  };
  const { s3, ai_analysis: analysis } = stored;
  return {
    ...stored,
    ...(s3 && { s3: restored(s3, original.s3) }),
    ...(analysis && { ai_analysis: restored(analysis, original.ai_analysis) }),
  };
}
