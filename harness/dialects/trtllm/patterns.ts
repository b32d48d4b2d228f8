import type { WorkloadOptions } from "../../model/workload.ts";
import { messageOf } from "../../support/errors.ts";
import type { Reading } from "./reading.ts";

/** An escape, a class, a comment, space, or the start of a group that captures. */
const TOKEN = /\\[\s\S]|\[\^?\]?(?:\\[\s\S]|[^\]\\])*\]|#.*|\s+|\(\?P=\w+\)|\(\?P<\w+>|\((?!\?)/g;
const ANCHORS: Record<string, string> = { "\\A": "(?<![^])", "\\Z": "(?![^])" };

/** Each of `metric_names` becomes the metric `custom.NAME`. */
export function readPatterns({ config, findings }: Reading): Partial<Pick<WorkloadOptions, "patterns" | "results">> {
  const section = config.metadata?.metrics ? "metadata" : "benchmark";
  const { extractor_pattern: written, metric_names: names = [], log_file } = config[section]?.metrics ?? {};
  const key = `${section}.metrics`;
  if (written === undefined) {
    if (config[section]?.metrics) findings.warn(key, "has no effect without extractor_pattern");
    return {};
  }
  const { regex, groups } = translate(written, names.length);
  try {
    new RegExp(regex);
  } catch (error) {
    findings.error(`${key}.extractor_pattern`, messageOf(error).replace(/\/.*\/: /s, ""));
  }
  if (names.length === 0 || (groups !== names.length && groups !== names.length + 1)) {
    const message = `has ${groups} groups for ${names.length} metric_names: expected one for each, then the concurrency`;
    findings.error(`${key}.extractor_pattern`, message);
  }
  if (log_file && /^\/|(^|\/)\.\.(\/|$)/.test(log_file)) {
    findings.error(`${key}.log_file`, "expected a file in the job's folder");
  }
  const metrics = Object.fromEntries(names.map((name, index) => [`metric${index}`, `custom.${name}`]));
  return { patterns: [{ regex, metrics, multiline: true }], results: logsNamed(log_file ?? "6_bench.log") };
}

/** A verbose Python expression as one of JavaScript's, with a name for each group. */
function translate(pattern: string, metricCount: number): { regex: string; groups: number } {
  const numbers = new Map<string, number>();
  let groups = 0;
  const regex = pattern.replace(TOKEN, (token) => {
    if (/^[#\s]/.test(token)) return "";
    if (token.startsWith("(?P=")) return `\\${numbers.get(token.slice(4, -1))}`;
    if (token.startsWith("[")) return token.replace(/^(\[\^?)\]/, "$1\\]");
    if (!token.startsWith("(")) return ANCHORS[token] ?? token;
    numbers.set(token.slice(4, -1), ++groups);
    return `(?<${groups > metricCount ? "concurrency" : `metric${groups - 1}`}>`;
  });
  return { regex, groups };
}

/** Our name for one of the launcher's logs, and its own, for a folder that it wrote. */
function logsNamed(name: string): string[] {
  const [, side, index] = /output_(ctx|gen)_(\d+)\.log$/i.exec(name) ?? [];
  if (side) return [`*_${side.toLowerCase() === "ctx" ? "prefill" : "decode"}_w${index}.out`, name];
  if (/output_server\.log$/.test(name)) return ["*_frontend_0.out", name];
  return /^(6_)?bench(mark)?\.log$/.test(name) ? ["benchmark.out", name] : [name];
}
