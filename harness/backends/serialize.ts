import { type ConfigValue, isSecretValue, isSpeltNumber } from "../model/config-value.ts";
import type { GeneratedFile } from "../model/plan.ts";
import { joinText, partsOf, type Text, text } from "../model/text.ts";

// These writers keep references and the spelling of numbers, which a JSON or YAML library would lose.

/** An address or a port inside generated data. A port alone is a number. */
export interface TextValue {
  $text: Text;
}

export type Data = ConfigValue | TextValue | Data[] | DataMap;
export interface DataMap {
  [key: string]: Data;
}

export function isTextValue(value: unknown): value is TextValue {
  return typeof value === "object" && value !== null && "$text" in value;
}

/** One argument: a scalar as Python prints it, a map or a list as JSON. */
export function toWord(value: ConfigValue): Text {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return value ? "True" : "False";
  if (isSecretValue(value)) return { ref: "secret", name: value.$secret };
  return isSpeltNumber(value) ? value.$number : toJson(value);
}

export function toJson(value: Data): Text {
  if (Array.isArray(value)) return text`[${joinText(value.map(toJson), ", ")}]`;
  if (isMap(value)) {
    const members = Object.entries(value).map(([key, each]) => text`${JSON.stringify(key)}: ${toJson(each)}`);
    return text`{${joinText(members, ", ")}}`;
  }
  const spelt = numberSpelling(value);
  return spelt === undefined ? quotedScalar(value) : spelt.replace("inf", "Infinity").replace("nan", "NaN");
}

export function jsonFile(name: string, data: DataMap): GeneratedFile {
  return { name, data, content: text`${toJson(data)}\n` };
}

/** For PyYAML, which reads YAML 1.1. */
export function yamlFile(name: string, data: DataMap): GeneratedFile {
  return { name, data, content: text`${isBlock(data) ? joinText(yamlLines(data, ""), "\n") : "{}"}\n` };
}

function yamlLines(map: DataMap, indent: string, lines: Text[] = []): Text[] {
  for (const [key, value] of Object.entries(map)) {
    const start = `${indent}${yamlKey(key)}:`;
    lines.push(isBlock(value) ? start : text`${start} ${yamlFlow(value)}`);
    if (isBlock(value)) yamlLines(value, `${indent}  `, lines);
  }
  return lines;
}

function yamlFlow(value: Data): Text {
  if (Array.isArray(value)) return text`[${joinText(value.map(yamlFlow), ", ")}]`;
  if (isMap(value)) {
    const members = Object.entries(value).map(([key, each]) => text`${yamlKey(key)}: ${yamlFlow(each)}`);
    return text`{${joinText(members, ", ")}}`;
  }
  // Without a point and a signed exponent, 1e5 would be a string.
  const spelt = numberSpelling(value)
    ?.replace(/^(-?\d+)e/i, "$1.0e")
    .replace(/e(?=\d)/i, "e+");
  return spelt === undefined ? quotedScalar(value) : spelt.replace(/inf|nan/, ".$&");
}

/** Keys that look like whole numbers were written as such: batch sizes and layer indices. */
function yamlKey(key: string): string {
  const plain = /^([a-z_]\w*|0|[1-9]\d*)$/i.test(key) && !/^(y|n|yes|no|on|off|true|false|null)$/i.test(key);
  return plain ? key : JSON.stringify(key);
}

function numberSpelling(value: Data): string | undefined {
  if (isSpeltNumber(value)) return value.$number;
  return typeof value === "number" ? String(value).replace("Infinity", "inf").replace("NaN", "nan") : undefined;
}

function quotedScalar(value: Data): Text {
  if (isSecretValue(value)) return text`"${{ ref: "secret", name: value.$secret }}"`;
  if (!isTextValue(value)) return JSON.stringify(value);
  return isPort(value.$text) ? value.$text : text`"${value.$text}"`;
}

export function isPort(value: Text): boolean {
  return partsOf(value).every((part) => typeof part !== "string" && part.ref === "port");
}

function isMap(value: Data): value is DataMap {
  const tagged = isSpeltNumber(value) || isSecretValue(value) || isTextValue(value);
  return typeof value === "object" && value !== null && !Array.isArray(value) && !tagged;
}

function isBlock(value: Data): value is DataMap {
  return isMap(value) && Object.keys(value).length > 0;
}
