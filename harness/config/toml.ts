import { createRequire } from "node:module";
import type * as Parser from "toml-eslint-parser";
import type { Location } from "../model/problem.ts";
import { readTextFile } from "../support/text-file.ts";
import { ConfigError } from "./problems.ts";
import type { Path, Tree } from "./tree.ts";
import type { YamlFile } from "./yaml.ts";

type Pair = Parser.AST.TOMLKeyValue;
type Container = Exclude<Tree, { kind: "scalar" }>;

const MAX_DEPTH = 64;

/** The same tree that YAML gives. Throws an InputError if the file cannot be read or is not TOML. */
export function readToml(file: string): YamlFile {
  const text = readTextFile(file);
  const place = ({ loc }: Parser.AST.TOMLNode): Location => ({
    file,
    line: loc.start.line,
    column: loc.start.column + 1,
  });
  const limit = (depth: number, origin: Location): void => {
    if (depth > MAX_DEPTH)
      throw new ConfigError({ ...origin, message: `values are nested deeper than the limit of ${MAX_DEPTH}` });
  };

  const addPair = (table: Container, pair: Pair, depth: number): void => {
    const path = pair.key.keys.map((key) => ("name" in key ? key.name : key.value));
    const value = convert(pair.value, place(pair), depth + path.length);
    put(containerAt(table, path, place(pair)), path.at(-1) ?? "", value);
  };
  const convert = (node: Pair["value"], origin: Location, depth: number): Tree => {
    limit(depth, origin);
    if (node.type === "TOMLValue") return { kind: "scalar", ...scalarOf(node), origin };
    if (node.type === "TOMLArray") {
      return { kind: "list", items: node.elements.map((item) => convert(item, place(item), depth + 1)), origin };
    }
    const table = newMap(origin);
    for (const pair of node.body) addPair(table, pair, depth);
    return table;
  };

  const tree = newMap({ file, line: 1, column: 1 });
  for (const node of parse(text, file).body[0].body) {
    if (node.type === "TOMLKeyValue") addPair(tree, node, 0);
    else {
      limit(node.resolvedKey.length, place(node));
      const table = containerAt(tree, [...node.resolvedKey, ""], place(node));
      for (const pair of node.body) addPair(table, pair, node.resolvedKey.length);
    }
  }
  return { text, tree, warnings: [] };
}

function parse(text: string, file: string): Parser.AST.TOMLProgram {
  // Loaded here, so that a project with no TOML never pays for it.
  const { parseTOML, ParseError }: typeof Parser = createRequire(import.meta.url)("toml-eslint-parser");
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    if (error instanceof RangeError) throw new ConfigError({ file, message: "values are nested too deep" });
    if (!(error instanceof ParseError)) throw error;
    throw new ConfigError({
      file,
      line: error.lineNumber,
      column: error.column + 1,
      message: `not valid TOML: ${error.message}`,
    });
  }
}

function scalarOf(node: Parser.AST.TOMLValue): { value: string | number | boolean; plain?: string } {
  if (node.kind === "string" || node.kind === "boolean") return { value: node.value };
  if ("datetime" in node) return { value: node.datetime };
  if (node.kind === "integer") return { value: node.value, plain: String(node.bigint) };
  return Number.isFinite(node.value) ? { value: node.value, plain: node.number } : { value: node.number };
}

function newMap(origin: Location): Container {
  return { kind: "map", entries: new Map(), origin };
}

/** What holds the path's last step, made on the way. The parser has refused every clash of kinds. */
function containerAt(root: Container, path: Path, origin: Location): Container {
  return path.slice(0, -1).reduce((parent: Container, step, index) => {
    const known = parent.kind === "list" ? parent.items[Number(step)] : parent.entries.get(String(step));
    if (known) return known as Container;
    const made: Container = typeof path[index + 1] === "number" ? { kind: "list", items: [], origin } : newMap(origin);
    put(parent, step, made);
    return made;
  }, root);
}

function put(parent: Container, step: string | number, value: Tree): void {
  if (parent.kind === "list") parent.items.push(value);
  else (parent.entries as Map<string, Tree>).set(String(step), value);
}
