import { quoted } from "../common/quote.ts";

/** More than any server's headers, so a peer that speaks another protocol cannot fill the memory. */
const LONGEST_LINE = 64 * 1024;

type Part = "status" | "header" | "size" | "chunk" | "chunk end" | "trailer" | "sized body" | "open body" | "end";

/** Takes one HTTP/1.x response apart, wherever its packets are cut. Text is Latin-1, a character for each byte. */
export class ResponseDecoder {
  status = 0;
  /** Whether the server will take another request on this connection. */
  isReusable = false;
  #part: Part = "status";
  #line = "";
  #isChunked = false;
  /** Bytes still to come of the chunk, or of the body. */
  #left = Infinity;

  get hasEnded(): boolean {
    return this.#part === "end";
  }

  /** A body of no stated length lasts until the connection closes. */
  get endsAtClose(): boolean {
    return this.#part === "open body";
  }

  /** Gives what the packet holds of the body. */
  decode(packet: string): string {
    let body = "";
    for (let at = 0; at < packet.length && this.#part !== "end"; ) {
      if (this.#part === "chunk" || this.#part === "sized body" || this.#part === "open body") {
        const end = Math.min(packet.length, at + this.#left);
        body += packet.slice(at, end);
        this.#left -= end - at;
        if (this.#left === 0) this.#part = this.#part === "chunk" ? "chunk end" : "end";
        at = end;
        continue;
      }
      const end = packet.indexOf("\n", at);
      if (end < 0) {
        this.#line += packet.slice(at);
        if (this.#line.length > LONGEST_LINE) throw notHttp(this.#line);
        break;
      }
      this.#part = this.#partAfter((this.#line + packet.slice(at, end)).trimEnd());
      this.#line = "";
      at = end + 1;
    }
    return body;
  }

  #partAfter(line: string): Part {
    switch (this.#part) {
      case "size":
        this.#left = Number.parseInt(line, 16);
        if (!(this.#left >= 0)) throw notHttp(line);
        return this.#left > 0 ? "chunk" : "trailer";
      case "chunk end":
        if (line !== "") throw notHttp(line);
        return "size";
      case "status":
        if (!/^HTTP\/1\.[01] \d{3}\b/.test(line)) throw notHttp(line);
        this.status = Number(line.slice(9, 12));
        this.isReusable = line.startsWith("HTTP/1.1");
        return "header";
      case "header":
        if (line === "") return this.#partAfterHeaders();
        this.#readHeader(line.toLowerCase());
        return "header";
      default:
        return line === "" ? "end" : "trailer";
    }
  }

  #readHeader(line: string): void {
    if (line.startsWith("transfer-encoding:")) this.#isChunked = line.endsWith("chunked");
    else if (line.startsWith("connection:") && line.includes("close")) this.isReusable = false;
    else if (line.startsWith("content-length:")) {
      if (!/:\s*\d+$/.test(line)) throw notHttp(line);
      this.#left = Number(line.slice(line.lastIndexOf(":") + 1));
    }
  }

  #partAfterHeaders(): Part {
    if (this.status < 200) return "status";
    if (this.status === 204 || this.status === 304) return "end";
    if (this.#isChunked) return "size";
    if (this.#left === Infinity) return "open body";
    return this.#left > 0 ? "sized body" : "end";
  }
}

export function fromLatin1(text: string): string {
  return Buffer.from(text, "latin1").toString();
}

function notHttp(line: string): Error {
  return new Error(`the answer is not valid HTTP: ${quoted(fromLatin1(line))}`);
}
