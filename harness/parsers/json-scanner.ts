import type { JsonObject } from "./format.ts";
import { strictJson } from "./values.ts";

/** A larger member of the outer object reads as null: summaries are small, and per-request arrays are not. */
const MAX_MEMBER_BYTES = 2 * 1024 * 1024;
const MAX_OBJECT_BYTES = 16 * 1024 * 1024;
const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const STRUCTURAL = Uint8Array.from({ length: 256 }, (_, byte) => Number('"[]{}'.includes(String.fromCharCode(byte))));

/**
 * Splits a stream of bytes into JSON objects (one, one a line, or a list of them) in bounded memory.
 * It follows only strings and nesting, and leaves the grammar to `parseObject`.
 */
export class JsonScanner {
  /** It met something that is no sequence of objects, and reads no further. */
  stopped = false;
  /** A member of the current object was too large to keep. */
  skipped = false;
  #depth = 0;
  #inList = false;
  #inString = false;
  #escaped = false;
  // Both are Latin-1, a character a byte, so that a chunk may end inside a UTF-8 sequence.
  #kept = "";
  #member: string | undefined = "";

  /** The text so far of an object that has not ended. */
  get unfinished(): string {
    return this.#kept + (this.#member ?? "");
  }

  get isOpen(): boolean {
    return this.#depth > 0 || this.#inList;
  }

  /** The text of each object that ends in this chunk. */
  feed(chunk: Buffer): string[] {
    const objects: string[] = [];
    let from = 0;
    for (let at = 0; !this.stopped; at++) {
      at = this.#depth === 0 ? this.#nextObject(chunk, at) : this.#nextOuterMark(chunk, at);
      if (at >= chunk.length) break;
      if (chunk[at] === OPEN_OBJECT) {
        from = at;
        continue;
      }
      this.#keep(chunk, from, at);
      this.#kept += (this.#member ?? "null") + chunk.toString("latin1", at, at + 1);
      this.#member = "";
      from = at + 1;
      this.stopped = this.#kept.length > MAX_OBJECT_BYTES;
      if (this.#depth > 0) continue;
      objects.push(Buffer.from(this.#kept, "latin1").toString());
      this.#kept = "";
      this.skipped = false;
    }
    if (this.#depth > 0 && !this.stopped) this.#keep(chunk, from, chunk.length);
    return objects;
  }

  #keep(chunk: Buffer, from: number, to: number): void {
    if (this.#member === undefined) return;
    this.#member += chunk.toString("latin1", from, to);
    if (this.#member.length > MAX_MEMBER_BYTES) [this.#member, this.skipped] = [undefined, true];
  }

  #nextObject(chunk: Buffer, from: number): number {
    for (let at = from; at < chunk.length && !this.stopped; at++) {
      const byte = chunk[at] as number;
      if (byte === OPEN_OBJECT) {
        this.#depth = 1;
        return at;
      }
      if (byte === (this.#inList ? CLOSE_LIST : OPEN_LIST)) this.#inList = !this.#inList;
      else this.stopped = byte > 0x20 && byte !== COMMA;
    }
    return chunk.length;
  }

  /** The next colon, comma or closing bracket of the outer object. Nearly all the time is spent here. */
  #nextOuterMark(chunk: Buffer, from: number): number {
    const end = chunk.length;
    let at = from;
    if (this.#escaped && at < end) [at, this.#escaped] = [at + 1, false];
    while (at < end) {
      if (this.#inString) {
        while (at < end && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
        this.#escaped = at > end;
        if (at < end) this.#inString = false;
        at++;
        continue;
      }
      if (this.#depth > 1) while (at < end && STRUCTURAL[chunk[at] as number] === 0) at++;
      if (at === end) break;
      const byte = chunk[at];
      if (byte === QUOTE) this.#inString = true;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#depth++;
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.#depth--;
      if (this.#depth === 0 || byte === COMMA || byte === COLON) return at;
      at++;
    }
    return end;
  }
}

/** Reads JSON as Python writes it: `NaN` and `Infinity` become null. Undefined if it is not JSON. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    return JSON.parse(strictJson(text));
  } catch {
    return undefined;
  }
}
