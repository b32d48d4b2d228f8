import { describePoint } from "../../metrics/result.ts";
import { metricInfo } from "../../metrics/table.ts";
import { type ParsedFile, parseResultFile } from "../../parsers/index.ts";
import { plural } from "../../support/plural.ts";
import { printJson, type Register } from "../command.ts";

export const register: Register = (command) => {
  command
    .argument("<file>", "a result file or a log; its format is told by its content")
    .option("--pattern <regex>", "also read lines of your own format, by named groups")
    .option("--json", "print JSON")
    .action(async (file: string, options: { pattern?: string; json?: boolean }) => {
      const parsed = await parseResultFile(file, options.pattern ? [{ regex: options.pattern }] : []);
      if (parsed.clientLimit) console.error(`disagg: ${file}: ${parsed.clientLimit}`);
      if (options.json) printJson({ format: parsed.format, results: parsed.results });
      else console.log(describe(parsed));
    });
};

function describe({ format, results }: ParsedFile): string {
  const blocks = results.map(({ point, metrics }, index) => {
    const rows = Object.entries(metrics).map(([name, value]) => {
      const figure = String(Number(value.toFixed(4)));
      return `  ${name.padEnd(28)}${figure.padStart(14)} ${metricInfo(name)?.unit ?? ""}`.trimEnd();
    });
    return [describePoint(point) || `result ${index + 1}`, ...rows].join("\n");
  });
  return [`${format}: ${plural(results.length, "result")}`, ...blocks].join("\n\n");
}
