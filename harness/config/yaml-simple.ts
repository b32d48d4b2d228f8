// Most configs use little of YAML, and a reader of only that little is about ten times as quick as the library.
// It knows nested maps and lists, block or flow, of scalars that fit on a line. At anything else it gives up, also at
// whatever deserves an error or a warning. What it does return must equal what yaml-full.ts gives, positions included.
import type { Origin, Scalar, Tree } from "./tree.ts";

/** Both are well within the limits that the full reader holds. */
const MAX_DEPTH = 32;
const MAX_LENGTH = 200_000;

const CONTROL_CHARACTER = /[^\n -~\u00a0-\uffff]/;
const LINE_END = /(?: +#[^\n]*| *)(?:\n|$)/y;
const EMPTY_LINE = / *(?:#[^\n]*)?(?:\n|$)/y;
const KEY = /(?:[\w/$][\w./$@+-]{0,200}|"[ !#-[\]-~]{0,200}"):(?=[ \n]|$)/y;
const DOUBLE_QUOTED = /"(?:[^"\\\n]|\\["\\n])*"/y;
const SINGLE_QUOTED = /'(?:[^'\n]|'')*'/y;
/** Printable ASCII that starts with no indicator, and holds neither `: ` nor ` #`. */
const PLAIN = /(?:[\w./$~+(]|-(?=[!-~]))(?:[!-9;-~]|:(?=[!-~])| +(?=[!"$-~]))*/y;
const PLAIN_IN_FLOW = /(?:[\w./$~+]|-(?=[\w.-]))(?:[\w./$~+%@=*-]|:(?=[\w/])| +(?=\w))*/y;

const GIVE_UP = Symbol("not simple");

/** Undefined unless the text is a block map that keeps to the simple part of YAML. */
export function readSimpleYaml(text: string, file: string): Tree | undefined {
  if (text.length > MAX_LENGTH || CONTROL_CHARACTER.test(text)) return undefined;
  try {
    return new SimpleReader(text, file).document();
  } catch (error) {
    if (error === GIVE_UP) return undefined;
    throw error;
  }
}

class SimpleReader {
  readonly #text: string;
  readonly #file: string;
  #at = 0;
  #line = 1;
  #lineStart = 0;
  /** Of the current line; -1 at the end of the text. */
  #indent = 0;

  constructor(text: string, file: string) {
    this.#text = text;
    this.#file = file;
  }

  document(): Tree {
    if (this.#text.startsWith("---\n")) [this.#at, this.#line] = [4, 2];
    this.#findContent();
    const tree = this.#blockMap(this.#here(), 0);
    if (this.#indent >= 0) throw GIVE_UP;
    return tree;
  }

  #block(origin: Origin, depth: number): Tree {
    if (depth > MAX_DEPTH) throw GIVE_UP;
    return this.#isAtItem() ? this.#blockList(origin, depth) : this.#blockMap(origin, depth);
  }

  #blockMap(origin: Origin, depth: number): Tree {
    const indent = this.#at - this.#lineStart;
    const entries = new Map<string, Tree>();
    do {
      const at = this.#here();
      const key = this.#key(entries);
      if (!this.#endLine()) entries.set(key, this.#restOfLine(at, indent, depth + 1));
      else if (this.#indent > indent || (this.#indent === indent && this.#isAtItem())) {
        entries.set(key, this.#block(at, depth + 1));
      } else entries.set(key, { kind: "scalar", value: null, plain: "", origin: at });
    } while (this.#indent === indent);
    if (this.#indent > indent) throw GIVE_UP;
    return { kind: "map", entries, origin };
  }

  #blockList(origin: Origin, depth: number): Tree {
    const indent = this.#at - this.#lineStart;
    const items: Tree[] = [];
    do {
      this.#at++;
      this.#skipSpaces();
      const at = this.#here();
      KEY.lastIndex = this.#at;
      const isBlock = this.#isAtItem() || KEY.test(this.#text);
      items.push(isBlock ? this.#block(at, depth + 1) : this.#restOfLine(at, indent, depth + 1));
    } while (this.#indent === indent && this.#isAtItem());
    if (this.#indent > indent) throw GIVE_UP;
    return { kind: "list", items, origin };
  }

  #restOfLine(origin: Origin, indent: number, depth: number): Tree {
    this.#skipSpaces();
    const tree = this.#flow(PLAIN, origin, indent, depth);
    if (!this.#endLine()) throw GIVE_UP;
    return tree;
  }

  /** A scalar, or a collection in brackets. `indent` is that of the block around it. */
  #flow(plain: RegExp, origin: Origin, indent: number, depth: number): Tree {
    const opening = this.#text[this.#at];
    if (opening !== "[" && opening !== "{") return this.#scalar(plain, origin);
    if (depth > MAX_DEPTH) throw GIVE_UP;
    const closing = opening === "[" ? "]" : "}";
    const items: Tree[] = [];
    const entries = new Map<string, Tree>();
    this.#at++;
    while (this.#nextInFlow(indent) !== closing) {
      const at = this.#here();
      const key = opening === "{" ? this.#key(entries) : undefined;
      this.#skipSpaces();
      const value = this.#flow(PLAIN_IN_FLOW, at, indent, depth + 1);
      if (key === undefined) items.push(value);
      else entries.set(key, value);
      const next = this.#nextInFlow(indent);
      if (next === ",") this.#at++;
      else if (next !== closing) throw GIVE_UP;
    }
    this.#at++;
    return opening === "[" ? { kind: "list", items, origin } : { kind: "map", entries, origin };
  }

  #nextInFlow(indent: number): string | undefined {
    if (this.#endLine() && this.#indent <= indent) throw GIVE_UP;
    this.#skipSpaces();
    return this.#text[this.#at];
  }

  #scalar(plainForm: RegExp, origin: Origin): Scalar {
    const first = this.#text[this.#at];
    if (first === '"') return { kind: "scalar", value: JSON.parse(this.#take(DOUBLE_QUOTED)), origin };
    if (first === "'") {
      return { kind: "scalar", value: this.#take(SINGLE_QUOTED).slice(1, -1).replaceAll("''", "'"), origin };
    }
    const plain = this.#take(plainForm);
    return { kind: "scalar", value: valueOfPlain(plain), plain, origin };
  }

  #key(earlier: Map<string, Tree>): string {
    const written = this.#take(KEY);
    const key = written[0] === '"' ? written.slice(1, -2) : written.slice(0, -1);
    if (earlier.has(key)) throw GIVE_UP;
    return key;
  }

  #isAtItem(): boolean {
    return this.#text.startsWith("- ", this.#at);
  }

  /** If nothing but a comment is left of the line, goes on to the next one that has content. */
  #endLine(): boolean {
    if (!this.#skip(LINE_END)) return false;
    this.#line++;
    this.#findContent();
    return true;
  }

  #findContent(): void {
    while (this.#at < this.#text.length && this.#skip(EMPTY_LINE)) this.#line++;
    this.#lineStart = this.#at;
    this.#skipSpaces();
    this.#indent = this.#at < this.#text.length ? this.#at - this.#lineStart : -1;
  }

  #skipSpaces(): void {
    while (this.#text[this.#at] === " ") this.#at++;
  }

  #skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    if (!pattern.test(this.#text)) return false;
    this.#at = pattern.lastIndex;
    return true;
  }

  #take(pattern: RegExp): string {
    const start = this.#at;
    if (!this.#skip(pattern)) throw GIVE_UP;
    return this.#text.slice(start, this.#at);
  }

  #here(): Origin {
    return { file: this.#file, line: this.#line, column: this.#at - this.#lineStart + 1 };
  }
}

/** By the core schema of YAML 1.2. */
function valueOfPlain(plain: string): Scalar["value"] {
  if (/^[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?$/.test(plain)) return Number(plain);
  if (/^([Tt]rue|TRUE)$/.test(plain)) return true;
  if (/^([Ff]alse|FALSE)$/.test(plain)) return false;
  if (/^(~|[Nn]ull|NULL)$/.test(plain)) return null;
  if (/^(0[ox]|[-+]?\.(inf|nan)$)/i.test(plain)) throw GIVE_UP;
  return plain;
}
