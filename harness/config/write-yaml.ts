import type { Scalar, Tree } from "./tree.ts";

/** YAML reads no longer key unless `?` announces it. */
const LONGEST_KEY = 1000;
/** Lines of printable ASCII, of which the first is not indented and none ends in a space. */
const FITS_A_BLOCK = /^[!-~][ -~]*(?<! )(\n+[ -~]*[!-~])+\n?$/;

/** YAML that reads back as the same tree, spellings and quotes included. The library's writer takes ten times as long. */
export function writeYaml(tree: Tree): string {
  return `${nodeText(tree, "")}\n`;
}

/** Starts where the caller has got to. Further lines start with `indent`. */
function nodeText(tree: Tree, indent: string): string {
  if (tree.kind === "scalar") return scalarText(tree, indent);
  if (isOneLine(tree)) return tree.kind === "list" ? "[]" : "{}";
  const inner = `${indent}  `;
  const lines: string[] = [];
  if (tree.kind === "list") for (const item of tree.items) lines.push(`- ${nodeText(item, inner)}`);
  else {
    for (const [key, child] of tree.entries) {
      const value = nodeText(child, inner);
      lines.push(`${keyText(key, indent)}:${isOneLine(child) ? value && " " : `\n${inner}`}${value}`);
    }
  }
  return lines.join(`\n${indent}`);
}

function isOneLine(tree: Tree): boolean {
  return tree.kind === "scalar" || (tree.kind === "list" ? tree.items.length : tree.entries.size) === 0;
}

function keyText(key: string, indent: string): string {
  const text = /^(?!(true|false|null)$)[a-z_/][\w./-]*$/i.test(key) ? key : quoted(key);
  return text.length > LONGEST_KEY ? `? ${text}\n${indent}` : text;
}

function scalarText({ value, plain }: Scalar, indent: string): string {
  if (typeof value !== "string") return plain ?? String(value).replace("Infinity", ".inf").replace("NaN", ".nan");
  if (plain !== undefined && /^[-+]?\w[\w./-]*$/.test(plain)) return plain;
  if (!indent || !value.includes("\n") || !FITS_A_BLOCK.test(value)) return quoted(value);
  return `|${value.endsWith("\n") ? "" : "-"}\n${value.trimEnd().replace(/^(?=.)/gm, indent)}`;
}

function quoted(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}
