import type { Env } from "../model/job.ts";
import { joinText, partsOf, type Text } from "../model/text.ts";

export type Placeholders = Record<string, Text>;

/** Replaces each `{name}` that `values` has. Other braces stay, so JSON passes through. */
export function fill(template: Text, values: Placeholders): Text {
  if (typeof template === "string" && !template.includes("{")) return template;
  const pieces = partsOf(template).flatMap((part): Text[] =>
    typeof part === "string"
      ? part.split(/(\{\w+\})/).map((piece, index) => {
          const name = piece.slice(1, -1);
          return (index % 2 === 1 && Object.hasOwn(values, name) ? values[name] : undefined) ?? piece;
        })
      : [part],
  );
  return joinText(pieces, "");
}

export function fillEnv(env: Env, values: Placeholders): Env {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value, values)]));
}

/**
 * Whether a value doubles its braces, as srtctl makes recipes do to get JSON to a worker.
 * Real JSON never does: it has a brace that is neither doubled nor around a name.
 */
export function hasDoubledBraces(value: Text): value is string {
  return typeof value === "string" && value.includes("{{") && !/[{}]/.test(value.replace(/\{\{|\}\}|\{\w+\}/g, ""));
}

export function fillDoubled(template: string, values: Placeholders): Text {
  const pieces = template.split(/(\{\{|\}\}|\{\w+\})/);
  return joinText(
    pieces.map((piece) => (piece === "{{" || piece === "}}" ? piece.charAt(0) : fill(piece, values))),
    "",
  );
}
