import type { SlurmOptions } from "../../model/job.ts";

/** Options as people write them: `--mem` for `mem`, and `exclusive: true` for a bare flag. */
export function slurmOptions(written: Record<string, string> = {}): SlurmOptions {
  const given = Object.entries(written).filter(([, value]) => !/^false$/i.test(value));
  return Object.fromEntries(
    given.map(([name, value]) => [name.replace(/^--/, ""), /^true$/i.test(value) ? "" : value]),
  );
}
