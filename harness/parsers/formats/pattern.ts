import type { Result } from "../../metrics/result.ts";
import { METRIC_NAMES, metricInfo } from "../../metrics/table.ts";
import type { ResultPattern } from "../../model/plan.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { didYouMean } from "../../support/nearest.ts";
import { shortened } from "../../support/redact.ts";
import { IncompleteResultError } from "../errors.ts";
import type { LineReader, TextFormat } from "../format.ts";
import { numberOf } from "../values.ts";

/** Why a config's pattern could never give a result, so that it can be refused before a job is spent on it. */
export function patternProblem(pattern: ResultPattern): string | undefined {
  let groups: string[];
  try {
    groups = Object.keys(new RegExp(`${compile(pattern).source}|`).exec("")?.groups ?? {});
  } catch (error) {
    return messageOf(error);
  }
  for (const [group, metric] of Object.entries(pattern.metrics ?? {})) {
    if (!groups.includes(group)) return `the expression has no group named ${group}.${didYouMean(group, groups)}`;
    if (!metricInfo(metric)) return `${metric} is not a metric.${didYouMean(metric, METRIC_NAMES)}`;
  }
  if (groups.some((group) => metricOf(group, pattern))) return undefined;
  const suggestion = groups.map((group) => didYouMean(group, METRIC_NAMES)).find(Boolean) ?? "";
  return `no group of the expression names a metric, as (?<output_throughput>[0-9.]+) would.${suggestion}`;
}

export function patternFormat(pattern: ResultPattern): TextFormat {
  const problem = patternProblem(pattern);
  if (problem) throw new InputError(`result pattern ${pattern.regex}: ${problem}`);
  const expression = compile(pattern);
  if (pattern.multiline) return { kind: "text", cue: /^/, reader: () => wholeFileReader(expression, pattern) };
  return {
    kind: "text",
    cue: /^/,
    reader() {
      const results: Result[] = [];
      return {
        read({ text, raw }) {
          // The expression may spell out a prefix, or be anchored after one.
          const line = raw.search(expression) >= 0 ? raw : text;
          for (const match of line.matchAll(expression)) if (match[0]) results.push(resultOf(match, pattern));
        },
        end: () => (results.length > 0 ? [{ format: "pattern", results }] : []),
      };
    },
  };
}

function wholeFileReader(expression: RegExp, pattern: ResultPattern): LineReader {
  const lines: string[] = [];
  return {
    read: ({ raw }) => void lines.push(raw),
    end() {
      const matches = [...`${lines.join("\n")}\n`.matchAll(expression)].filter((match) => match[0]);
      const results = matches.map((match) => resultOf(match, pattern));
      return results.length > 0 ? [{ format: "pattern", results }] : [];
    },
  };
}

/** Python's spelling of a named group is accepted too. */
function compile({ regex, multiline }: ResultPattern): RegExp {
  return new RegExp(regex.replaceAll("(?P<", "(?<"), multiline ? "gm" : "g");
}

function metricOf(group: string, { metrics = {} }: ResultPattern): string | undefined {
  if (Object.hasOwn(metrics, group)) return metrics[group];
  return metricInfo(group) ? group : undefined;
}

function resultOf(match: RegExpMatchArray, pattern: ResultPattern): Result {
  const result: Result = { point: {}, metrics: {} };
  for (const [group, text] of Object.entries(match.groups ?? {})) {
    if (text === undefined) continue;
    const [metric, value] = [metricOf(group, pattern), numberOf(text)];
    if (!metric) result.point[group] = value ?? text;
    else if (value !== undefined) result.metrics[metric] = value;
    else throw new IncompleteResultError(`"${shortened(match[0], 200)}" lacks a number for ${metric}`);
  }
  return result;
}
