import { requiredTexts } from "./required-texts.ts";

const ALPHABET = 128;
/** Longer texts would only make the table larger. */
const MAX_TEXT = 16;
const [LF, CR] = [10, 13];

/** A line that may match, with the indices of the patterns to try on it. */
export type Visit = (text: Buffer, line: number, candidates: number[]) => void;

/**
 * Finds the few lines worth showing to hundreds of expressions, in one step a byte: an Aho-Corasick automaton over
 * the texts that each expression requires.
 */
export class Sieve {
  #next: Int32Array;
  #ending: (number[] | undefined)[] = [];
  #isEnding: Uint8Array;
  /** Patterns that require no text, and so are tried on every line. */
  #always: number[] = [];

  constructor(patterns: string[]) {
    const children: Map<number, number>[] = [new Map()];
    for (const [index, pattern] of patterns.entries()) {
      const texts = requiredTexts(pattern);
      if (!texts) this.#always.push(index);
      for (const text of texts ?? []) {
        let state = 0;
        for (const byte of Buffer.from(text.slice(0, MAX_TEXT))) {
          const edges = children[state] as Map<number, number>;
          state = edges.get(byte) ?? children.push(new Map()) - 1;
          edges.set(byte, state);
        }
        this.#ending[state] = [...(this.#ending[state] ?? []), index];
      }
    }
    this.#next = new Int32Array(children.length * ALPHABET);
    this.#isEnding = new Uint8Array(children.length);
    const queue: [state: number, fallback: number][] = [[0, 0]];
    for (const [state, fallback] of queue) {
      this.#next.copyWithin(state * ALPHABET, fallback * ALPHABET, (fallback + 1) * ALPHABET);
      this.#ending[state] = [...(this.#ending[state] ?? []), ...(this.#ending[fallback] ?? [])];
      this.#isEnding[state] = Number(Boolean(this.#ending[state]?.length));
      for (const [byte, child] of children[state] ?? []) {
        queue.push([child, this.#next[state * ALPHABET + byte] as number]);
        this.#next[state * ALPHABET + byte] = child;
      }
    }
  }

  /** Takes a block of whole lines and the number of its first. Returns the number of the line after it. */
  scan(block: Buffer, firstLine: number, visit: Visit): number {
    const next = this.#next;
    const isEnding = this.#isEnding;
    let candidates = [...this.#always];
    let line = firstLine;
    for (let at = 0, start = 0, state = 0; at < block.length; at++) {
      const byte = block[at] as number;
      state = byte < ALPHABET ? (next[state * ALPHABET + byte] as number) : 0;
      if (isEnding[state] === 1) {
        for (const index of this.#ending[state] ?? []) if (!candidates.includes(index)) candidates.push(index);
      } else if (byte === LF || byte === CR) {
        if (candidates.length > 0) {
          visit(block.subarray(start, at), line, candidates);
          candidates = [...this.#always];
        }
        start = at + 1;
        if (byte === LF) line++;
      }
    }
    return line;
  }
}
