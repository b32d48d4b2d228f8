import { quoted } from "../common/quote.ts";
import { endOfPlainChunk } from "./plain-chunk.ts";
import { fromLatin1 } from "./response.ts";

const LONGEST_LINE = 16 * 1024 * 1024;

interface StreamEvent {
  choices?: unknown[];
  usage?: { prompt_tokens?: number | null; completion_tokens?: number | null } | null;
  error?: unknown;
  object?: string;
}

/** Reads a completion's server-sent events, as Latin-1, and keeps none. It throws at an error in mid-stream. */
export class CompletionEvents {
  /** Events with choices, each of one token or more. */
  chunks = 0;
  firstAt = 0;
  lastAt = 0;
  usage: StreamEvent["usage"];
  readonly #onGap: (ms: number) => void;
  #partial = "";
  #isErrorEvent = false;

  /** `onGap` gets each gap between chunks. */
  constructor(onGap: (ms: number) => void) {
    this.#onGap = onGap;
  }

  read(text: string, time: number): void {
    for (let from = 0; from < text.length; ) {
      const plainEnd = this.#partial === "" && !this.#isErrorEvent ? endOfPlainChunk(text, from) : -1;
      if (plainEnd >= 0) this.#countChunk(time);
      from = plainEnd >= 0 ? plainEnd : this.#readUpToLineEnd(text, from, time);
    }
    if (this.#partial.length > LONGEST_LINE) throw fault("an event has no end", this.#partial);
  }

  end(time: number): void {
    this.read("\n\n", time);
  }

  /** Gives the place at which it stopped. */
  #readUpToLineEnd(text: string, from: number, time: number): number {
    const end = text.indexOf("\n", from);
    if (end < 0) {
      this.#partial += text.slice(from);
      return text.length;
    }
    this.#readLine(this.#partial + text.slice(from, end), time);
    this.#partial = "";
    return end + 1;
  }

  #readLine(line: string, time: number): void {
    // The line after the event's name has the reason, as data or as a comment.
    if (this.#isErrorEvent) throw fault("error event in mid-stream", line.replace(/^(data)?:/, ""));
    if (line.startsWith("data:")) this.#readData(line.slice(5).trim(), time);
    else if (line.startsWith("event:")) this.#isErrorEvent = line.slice(6).trim() === "error";
  }

  #readData(data: string, time: number): void {
    if (data === "[DONE]" || data === "") return;
    let event: StreamEvent | null;
    try {
      event = JSON.parse(data);
    } catch {
      // The parser's own message quotes a few characters, which may be part of a secret.
      throw fault("an event is not JSON", data);
    }
    if (event?.error || event?.object === "error") throw fault("error in mid-stream", data);
    this.usage = event?.usage ?? this.usage;
    if (event?.choices?.length) this.#countChunk(time);
  }

  #countChunk(time: number): void {
    if (this.chunks++ === 0) this.firstAt = time;
    else this.#onGap(time - this.lastAt);
    this.lastAt = time;
  }
}

function fault(what: string, words: string): Error {
  return new Error(`${what}: ${quoted(fromLatin1(words).trim())}`);
}
