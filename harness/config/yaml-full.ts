import type { Document, LineCounter, ParsedNode, YAMLError } from "yaml";
import type { Problem } from "../model/problem.ts";
import { mentionsSecret } from "../support/secrets.ts";
import { yaml } from "../support/yaml-library.ts";
import { ConfigError } from "./problems.ts";
import { formatPath, type Origin, type Path, problemFrom, type Scalar, type Tree } from "./tree.ts";

const MAX_DEPTH = 64;
/** More than a file of 1 MiB can hold without aliases. */
const MAX_VALUES = 600_000;
/** Pasted from a page with a key, which then looks right and matches nothing. */
const ZERO_WIDTH = /[\u200b\u2060\ufeff]/g;
const TOO_DEEP = `values are nested deeper than the limit of ${MAX_DEPTH}`;

/** Reads any YAML, and explains what is wrong with it. `origin`, if given, stands for every position in the text. */
export function readFullYaml(text: string, file: string, origin?: Origin): { tree: Tree; warnings: Problem[] } {
  const lineCounter = new (yaml().LineCounter)();
  const place = (offset: number): Origin => {
    const { line, col } = lineCounter.linePos(offset);
    return origin ?? { file, line: Math.max(line, 1), column: col };
  };
  const documents = parse(text, file, lineCounter);
  // What follows the first syntax error is mostly its echo.
  const [error] = documents.flatMap((document) => document.errors);
  if (error) {
    const { offset, message } = explain(error, text);
    throw new ConfigError(problemFrom(place(offset), undefined, message));
  }
  const [first, second] = documents.filter(({ contents }) => !(yaml().isScalar(contents) && contents.value === null));
  if (second) {
    const message = "a second YAML document starts here; a file holds one";
    throw new ConfigError(problemFrom(place(second.range[0]), undefined, message));
  }
  const reader = new TreeReader(place);
  const tree = reader.read(first?.contents ?? null, [], place(first?.contents?.range[0] ?? 0));
  return { tree, warnings: reader.warnings };
}

function parse(text: string, file: string, lineCounter: LineCounter): Document.Parsed[] {
  try {
    return yaml().parseAllDocuments(text, { lineCounter, uniqueKeys: false, prettyErrors: false, schema: "core" });
  } catch (error) {
    throw error instanceof RangeError ? new ConfigError({ file, message: TOO_DEEP }) : error;
  }
}

/** What pasting from a page or a chat leaves behind, which the parser's own message does not name. */
const PASTED: [RegExp, string][] = [
  [/^<{7} /m, "resolve the merge conflict"],
  [/^```/m, "remove the Markdown fence"],
  [/(?<=^ *|:)\u00a0/m, "this line has a no-break space where a space belongs"],
];

function explain({ code, pos: [offset], message }: YAMLError, text: string): { offset: number; message: string } {
  if (code === "RESOURCE_EXHAUSTION") return { offset, message: TOO_DEEP };
  for (const [pattern, cause] of PASTED) {
    const found = text.search(pattern);
    if (found >= 0) return { offset: found, message: `not valid YAML: ${cause}` };
  }
  // The parser's message may quote the line.
  const quotable = !mentionsSecret(text.slice(text.lastIndexOf("\n", offset) + 1, offset));
  return { offset, message: quotable ? `not valid YAML: ${message}` : "not valid YAML" };
}

/** Resolves aliases and merge keys, and holds the limits on what they expand to. */
class TreeReader {
  readonly warnings: Problem[] = [];
  /** Undefined while the anchored value is still being read. */
  readonly #anchors = new Map<string, { tree: Tree; values: number; depth: number } | undefined>();
  readonly #place: (offset: number) => Origin;
  #values = 0;
  #deepest = 0;

  constructor(place: (offset: number) => Origin) {
    this.#place = place;
  }

  read(node: ParsedNode | null, path: Path, origin: Origin): Tree {
    if (yaml().isAlias(node)) return this.#follow(node.source, path, origin);
    const [valuesBefore, deepestBefore] = [this.#values, this.#deepest];
    this.#deepest = 0;
    this.#count(1, path.length, origin);
    if (node?.anchor) this.#anchors.set(node.anchor, undefined);
    const tree = this.#convert(node, path, origin);
    if (node?.anchor) {
      this.#anchors.set(node.anchor, { tree, values: this.#values - valuesBefore, depth: this.#deepest - path.length });
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return tree;
  }

  #follow(name: string, path: Path, origin: Origin): Tree {
    const anchor = this.#anchors.get(name);
    if (!anchor) {
      const message = this.#anchors.has(name)
        ? `alias cycle: *${name} is inside the value that it stands for`
        : "this alias has no anchor before it. Quote a value that starts with *";
      throw new ConfigError(problemFrom(origin, formatPath(path), message));
    }
    this.#count(anchor.values, path.length + anchor.depth, origin);
    return { ...anchor.tree, origin };
  }

  #count(values: number, depth: number, origin: Origin): void {
    this.#values += values;
    this.#deepest = Math.max(this.#deepest, depth);
    if (depth > MAX_DEPTH) throw new ConfigError(problemFrom(origin, undefined, TOO_DEEP));
    if (this.#values > MAX_VALUES) {
      throw new ConfigError(
        problemFrom(origin, undefined, `alias explosion: they expand to over ${MAX_VALUES} values`),
      );
    }
  }

  #convert(node: ParsedNode | null, path: Path, origin: Origin): Tree {
    if (yaml().isSeq(node)) {
      const items = node.items.map((item, index) => this.read(item, [...path, index], this.#place(item.range[0])));
      return { kind: "list", items, origin };
    }
    if (yaml().isScalar(node)) {
      const value = (typeof node.value === "object" && node.value ? node.source : node.value) as Scalar["value"];
      const plain = node.type === "PLAIN" && !node.tag;
      if (plain && /^[“‘].*[”’]$/.test(node.source)) {
        this.warnings.push(
          problemFrom(origin, formatPath(path), "curly quotes are part of the value: use straight ones"),
        );
      }
      return plain ? { kind: "scalar", value, plain: node.source, origin } : { kind: "scalar", value, origin };
    }
    if (!yaml().isMap(node)) return { kind: "scalar", value: null, origin };

    const merged = new Map<string, Tree>();
    const own = new Map<string, Tree>();
    for (const pair of node.items) {
      const at = pair.key ? this.#place(pair.key.range[0]) : origin;
      const name = this.read(pair.key, path, at);
      if (name.kind !== "scalar") {
        throw new ConfigError(problemFrom(at, formatPath(path), "a key must be text. Quote a value that has braces"));
      }
      const key = (name.plain ?? String(name.value)).replace(ZERO_WIDTH, "");
      if (!pair.value && /[:=]/.test(key)) {
        const message = "a key here has no value: write `key: value`, with a space after the colon";
        throw new ConfigError(problemFrom(at, formatPath(path), message));
      }
      if (key.startsWith("\u00a0")) {
        throw new ConfigError(problemFrom(at, formatPath(path), "this line is indented with no-break spaces"));
      }
      const value = this.read(pair.value, [...path, key], at);
      if (name.plain === "<<") {
        for (const [each, child] of mergeSources(value, path)) merged.set(each, child);
        continue;
      }
      const earlier = own.get(key)?.origin;
      if (earlier && "line" in earlier) {
        const message = `duplicate key: this one replaces the one on line ${earlier.line}`;
        this.warnings.push(problemFrom(at, formatPath([...path, key]), message));
      }
      own.set(key, value);
    }
    return { kind: "map", entries: merged.size > 0 ? new Map([...merged, ...own]) : own, origin };
  }
}

/** In rising priority: of several maps, the first wins. */
function mergeSources(value: Tree, path: Path): [string, Tree][] {
  return (value.kind === "list" ? value.items.toReversed() : [value]).flatMap((source) => {
    if (source.kind === "map") return [...source.entries];
    throw new ConfigError(problemFrom(value.origin, formatPath(path), "<< merges a map, or a list of maps"));
  });
}
