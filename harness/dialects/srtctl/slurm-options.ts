import type { SlurmOptions } from "../../model/job.ts";

/** Options as people write them: `--mem` for `mem`, `true` for a bare flag, `false` for none. Later layers win. */
export function slurmOptions(...layers: (Record<string, string> | undefined)[]): SlurmOptions {
  const options: SlurmOptions = {};
  for (const [written, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const name = written.replace(/^--/, "");
    if (/^false$/i.test(value)) delete options[name];
    else options[name] = /^true$/i.test(value) ? "" : value;
  }
  return options;
}
