import { isMap, isNode, isScalar, isSeq, type Pair, parseDocument, stringify, type YAMLMap } from "yaml";
import { InputError } from "../support/errors.ts";
import { thresholdIdentity } from "./merge.ts";
import { parseYaml } from "./yaml.ts";

/** As a config spells it. */
export interface WrittenThreshold extends Record<string, unknown> {
  metric: string;
  when?: { variant?: string; cluster?: string };
}

const LIMITS = ["min", "max", "reference"];

/**
 * The config's text with these thresholds, for this variant alone if one is named. An entry that one would replace has
 * its numbers changed, and the others are added. The text is spliced, so that every other byte stays.
 */
export function upsertThresholds(text: string, thresholds: WrittenThreshold[], variant?: string): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  return thresholds.reduce((edited, threshold) => upsert(edited, threshold, variant, eol), text);
}

function upsert(text: string, given: WrittenThreshold, variant: string | undefined, eol: string): string {
  const document = parseDocument(text, { uniqueKeys: false });
  const root = document.contents;
  if (!isMap(root) || root.flow) throw new InputError("only a file in YAML's block style can be edited");
  const override = variant?.startsWith("override_") ? root.get(variant, true) : undefined;
  const map = isMap(override) && !override.flow ? override : root;
  const threshold = variant === undefined || map !== root ? given : { ...given, when: { ...given.when, variant } };
  const pair = (map.items as Pair[]).findLast(({ key }) => isScalar(key) && key.value === "thresholds");
  const list = pair?.value;
  const line = flowOf(threshold);

  if (!pair) {
    const indent = indentAt(text, map.range?.[0] ?? 0);
    return afterLine(text, endOf(map), `${indent}thresholds:${eol}${indent}  - ${line}${eol}`, eol);
  }
  if (!isSeq(list)) throw new InputError("its thresholds are not written as a list, so they cannot be edited");
  const identity = identityOf(threshold);
  const same = list.items.findLast((item) => isNode(item) && identityOf(item.toJS(document)) === identity);
  if (isMap(same)) return withNumbers(text, same, threshold);

  const last = list.items.at(-1);
  const start = list.range?.[0] ?? 0;
  if (!list.flow) return afterLine(text, endOf(list), `${indentAt(text, start)}- ${line}${eol}`, eol);
  return last ? spliced(text, endOf(last), endOf(last), `, ${line}`) : spliced(text, start + 1, start + 1, line);
}

function withNumbers(text: string, entry: YAMLMap, threshold: WrittenThreshold): string {
  const places = LIMITS.flatMap((key) => {
    const node = entry.get(key, true);
    const isChanged = isNode(node) && threshold[key] !== undefined && node.toJSON() !== threshold[key];
    return isChanged && node.range ? { range: node.range, value: String(threshold[key]) } : [];
  });
  return places
    .sort((a, b) => b.range[0] - a.range[0])
    .reduce((edited, { range, value }) => spliced(edited, range[0], range[1], value), text);
}

function identityOf(threshold: unknown): string {
  return thresholdIdentity(parseYaml(JSON.stringify(threshold ?? null), "").tree);
}

function flowOf(threshold: WrittenThreshold): string {
  return stringify(threshold, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 }).trim();
}

/** The end of a node's last value. A block's own range may take in comments that belong to what follows. */
function endOf(node: unknown): number {
  const last = (isMap(node) || isSeq(node)) && !node.flow ? node.items.at(-1) : undefined;
  if (last) return endOf(isNode(last) ? last : ((last as Pair).value ?? (last as Pair).key));
  return isNode(node) ? (node.range?.[1] ?? 0) : 0;
}

function indentAt(text: string, offset: number): string {
  return text.slice(text.lastIndexOf("\n", offset) + 1).match(/^ */)?.[0] ?? "";
}

function afterLine(text: string, offset: number, lines: string, eol: string): string {
  const end = text.indexOf("\n", offset - 1) + 1;
  return end === 0 ? `${text}${eol}${lines}` : spliced(text, end, end, lines);
}

function spliced(text: string, from: number, to: number, insert: string): string {
  return text.slice(0, from) + insert + text.slice(to);
}
