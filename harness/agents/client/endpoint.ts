import { validateHeaderValue } from "node:http";
import { now } from "../common/clock.ts";
import { authorization, refusal } from "../common/http.ts";
import { type BodyReader, Connection } from "./connection.ts";
import { fromLatin1, ResponseDecoder } from "./response.ts";

/** Servers close an idle connection after 5 s, and a request that crosses that close is lost. */
const LONGEST_IDLE_MS = 4000;
const LONGEST_REFUSAL = 64 * 1024;

/** A URL to which requests are posted over plain sockets: node:http makes a buffer and a stream event for each token. */
export class Endpoint {
  readonly #url: URL;
  readonly #head: string;
  readonly #reuse: boolean;
  readonly #idle: Connection[] = [];

  constructor(url: string, reuseConnections: boolean) {
    this.#url = new URL(url);
    this.#reuse = reuseConnections;
    const headers = Object.entries({
      host: this.#url.host,
      connection: reuseConnections ? "keep-alive" : "close",
      "content-type": "application/json",
      ...authorization(),
    });
    for (const [name, value] of headers) validateHeaderValue(name, value);
    this.#head = `POST ${this.#url.pathname} HTTP/1.1\r\n${headers.map((pair) => `${pair.join(": ")}\r\n`).join("")}`;
  }

  /** Resolves when the whole body has been read. Rejects unless the status is 200, and with whatever `read` throws. */
  post(body: string, read: BodyReader): Promise<void> {
    const connection = this.#idleConnection() ?? new Connection(this.#url);
    connection.socket.write(`${this.#head}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    return this.#readAnswer(connection, read);
  }

  close(): void {
    for (const { socket } of this.#idle.splice(0)) socket.destroy();
  }

  async #readAnswer(connection: Connection, read: BodyReader): Promise<void> {
    const response = new ResponseDecoder();
    let words = "";
    try {
      await connection.receive(response, (text, time) => {
        if (response.status === 200) read(text, time);
        else if (words.length < LONGEST_REFUSAL) words += text;
      });
      if (response.status !== 200) throw refusal(response.status, fromLatin1(words));
    } catch (error) {
      connection.socket.destroy();
      throw error;
    }
    if (this.#reuse && response.isReusable) this.#idle.push(connection);
    else connection.socket.destroy();
  }

  #idleConnection(): Connection | undefined {
    for (let last = this.#idle.pop(); last; last = this.#idle.pop()) {
      if (last.socket.writable && now() - last.heardAt < LONGEST_IDLE_MS) return last;
      last.socket.destroy();
    }
    return undefined;
  }
}
