import { describeDefault, describeEntry, type KeyEntry, keyEntries } from "../../config/reference.ts";
import { METRIC_NAMES, metricInfo } from "../../metrics/table.ts";
import { InputError } from "../../support/errors.ts";
import { groupBy } from "../../support/group-by.ts";
import { didYouMean } from "../../support/nearest.ts";
import { tableLines } from "../../support/table.ts";
import { printJson, type Register } from "../command.ts";

export const register: Register = (command) => {
  command
    .argument("[key]", "a key such as roles.decode.gpus, its last part, a metric, `metrics`, `site` or `tau`")
    .option("--json", "print JSON")
    .action((key: string | undefined, { json }: { json?: boolean }) => {
      const metrics = key === "metrics" ? METRIC_NAMES : key && metricInfo(key) ? [key] : [];
      const found = { ...findKeys(key), metrics: metrics.map((name) => ({ name, ...metricInfo(name) })) };
      if (found.keys.length + found.children.length + metrics.length === 0) throw unknownKey(key ?? "");
      if (json) return printJson({ keys: [...found.keys, ...found.children], metrics: found.metrics });
      const blocks = [
        ...alike(found.keys, describeKey).map((same) => `${same[0].key}${whereOf(same)}: ${describeKey(same[0])}`),
        columns(
          alike(found.children, describeEntry)
            .filter(([{ key }]) => isOutermost(key, found.children))
            .map(([entry]) => [entry.key, describeEntry(entry)]),
        ),
        columns(
          found.metrics.map(({ name, unit, better, description }) => [
            name,
            `${description} (${unit}; better: ${better})`,
          ]),
        ),
      ];
      console.log(blocks.filter(Boolean).join("\n\n"));
    });
};

/** The keys that were asked about, and all that they hold. */
function findKeys(asked: string | undefined): { keys: KeyEntry[]; children: KeyEntry[] } {
  const entries = keyEntries();
  if (asked === "metrics") return { keys: [], children: [] };
  if (asked === undefined || asked === "site" || asked === "tau") {
    return { keys: [], children: entries.filter(({ file }) => file === (asked ?? "config")) };
  }
  const wanted = bare(asked);
  const exact = entries.filter(({ key }) => bare(key) === wanted);
  const ending = entries.filter(({ key }) => bare(key).endsWith(`.${wanted}`));
  // A key of the user's own, such as an engine's flag, is explained by the map that holds it.
  const holder = entries.filter(
    ({ key, type }) =>
      type === "a map" &&
      wanted.startsWith(`${bare(key)}.`) &&
      !entries.some((other) => other.key.startsWith(`${key}.`)),
  );
  const keys = [exact, ending, holder].find((each) => each.length > 0) ?? [];
  const inside = (entry: KeyEntry) =>
    keys.some(({ key, file }) => file === entry.file && bare(entry.key).startsWith(`${bare(key)}.`));
  return { keys, children: entries.filter(inside) };
}

function bare(key: string): string {
  return key.replace(/\[\d*\]/g, "").replace(/^((zip_)?override_)[^.]*$/, "$1*");
}

function isOutermost(key: string, among: KeyEntry[]): boolean {
  return !among.some((other) => bare(key).startsWith(`${bare(other.key)}.`));
}

function unknownKey(key: string): InputError {
  const names = keyEntries().map((entry) => bare(entry.key));
  const hint = didYouMean(key, [...names, ...METRIC_NAMES, ...names.map((name) => name.replace(/.*\./, ""))]);
  return new InputError(`there is no key or metric ${key}.${hint || " `disagg explain` lists the sections."}`);
}

function describeKey(entry: KeyEntry): string {
  const fallback = entry.default === undefined ? "" : `; default ${describeDefault(entry.default)}`;
  return `${entry.type}${fallback}\n  ${describeEntry(entry)}`;
}

type Alike = [KeyEntry, ...KeyEntry[]];

/** Some keys mean the same in a config and in the site file. */
function alike(entries: KeyEntry[], describe: (entry: KeyEntry) => string): Alike[] {
  return [...groupBy(entries, (entry) => `${entry.key} ${describe(entry)}`).values()] as Alike[];
}

function whereOf(same: Alike): string {
  if (same.every(({ file }) => file === "config")) return "";
  const files = same.map(
    ({ file, status }) => ({ config: "a config", site: "srtslurm.yaml", tau: `tau.yaml, ${status}` })[file],
  );
  return ` (${files.join(" or ")})`;
}

function columns(rows: [string, string][]): string {
  return tableLines(rows).join("\n");
}
