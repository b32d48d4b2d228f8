import { describeDefault, describeEntry, type KeyEntry, keyEntries } from "./reference.ts";

const INTRODUCTION = `# Config reference

Every key of a config and of the site file. [Writing configs](configs.md) shows how they fit together, and
\`disagg explain KEY\` prints any one of them. This page is generated from \`harness/config/catalogue/\` by
\`node scripts/config-reference.mjs\`.`;

/** Keys whose parts are those of an earlier key. */
const REPEATED =
  /^(roles\.(decode|agg)|profiling\.(decode|aggregated)|(telemetry|observability\.tachometer)\.(node|process)_exporter|observability\.tachometer\.dcgm_exporter|default_gpu_exporter|default_health_check)\./;

/** docs/config-reference.md. */
export function referencePage(): string {
  const entries = keyEntries().filter(({ key }) => !REPEATED.test(key));
  const config = entries.filter(({ file }) => file === "config");
  const sectionOf = ({ key }: KeyEntry) => /^[^.[]+(?=[.[])/.exec(key)?.[0];
  const sections = [...new Set(config.flatMap((entry) => sectionOf(entry) ?? []))];
  const blocks = [
    INTRODUCTION,
    "The three roles have the same keys, as do the three profiling windows and all exporters. Each set is listed once.",
    "## Top level",
    table(config.filter((entry) => !sectionOf(entry))),
    ...sections.flatMap((name) => [`## ${name}`, table(config.filter((entry) => sectionOf(entry) === name))]),
    "## The site file",
    table(entries.filter(({ file }) => file === "site")),
    "## tau.yaml",
    "[Moving from tau](from-tau.md) explains the statuses. `thresholds`, `test` and `kubernetes` are as above.",
    table(entries.filter(({ file }) => file === "tau")),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function table(entries: KeyEntry[]): string {
  const rows = entries.map((entry) => [
    `\`${entry.key}\``,
    entry.type,
    entry.default === undefined ? "" : `\`${describeDefault(entry.default)}\``,
    [entry.status && entry.status !== "supported" && `(${entry.status})`, describeEntry(entry)]
      .filter(Boolean)
      .join(" "),
  ]);
  const lines = [["Key", "Value", "Default", "Meaning"], ["---", "---", "---", "---"], ...rows];
  return lines.map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`).join("\n");
}
