import { lookup } from "node:dns";
import { connect, type LookupFunction, type Socket } from "node:net";
import { now } from "../common/clock.ts";
import type { ResponseDecoder } from "./response.ts";

const SILENCE_LIMIT_MS = 6 * 3600 * 1000;
/** Each packet is dealt with before the next is read, so one buffer serves all of a thread's sockets. */
const PACKET = Buffer.allocUnsafe(64 * 1024);

/** Takes a piece of a body, as Latin-1, and the time at which it was read. */
export type BodyReader = (text: string, time: number) => void;

interface Exchange {
  response: ResponseDecoder;
  read: BodyReader;
  end(error?: unknown): void;
}

/** A socket that carries one request at a time. */
export class Connection {
  readonly socket: Socket;
  heardAt = now();
  #exchange: Exchange | undefined;

  constructor({ hostname, port }: URL) {
    this.socket = connect({
      host: hostname.replace(/^\[|\]$/g, ""),
      port: Number(port || 80),
      lookup: lookUpOnce,
      noDelay: true,
      onread: { buffer: PACKET, callback: (length) => this.#onPacket(length) },
    });
    this.socket.on("error", (error) => this.#exchange?.end(error));
    this.socket.on("close", () => {
      const isWhole = this.#exchange?.response.endsAtClose;
      this.#exchange?.end(isWhole ? undefined : new Error("the server aborted the connection"));
    });
  }

  /** Reads the answer to what was just written. */
  receive(response: ResponseDecoder, read: BodyReader): Promise<void> {
    return new Promise((resolve, reject) => {
      // The socket's own time-out would be rescheduled for each packet.
      const watch = setInterval(() => {
        if (now() - this.heardAt > SILENCE_LIMIT_MS) end(new Error("the server was silent for six hours"));
      }, SILENCE_LIMIT_MS / 100);
      const end = (error?: unknown): void => {
        clearInterval(watch);
        this.#exchange = undefined;
        if (error) reject(error);
        else resolve();
      };
      this.#exchange = { response, read, end };
    });
  }

  #onPacket(length: number): boolean {
    this.heardAt = now();
    const exchange = this.#exchange;
    // Whatever a server says unasked, such as 408, is its farewell.
    if (!exchange) {
      this.socket.destroy();
      return false;
    }
    try {
      const text = exchange.response.decode(PACKET.toString("latin1", 0, length));
      if (text !== "") exchange.read(text, this.heardAt);
      if (exchange.response.hasEnded) exchange.end();
    } catch (error) {
      exchange.end(error);
    }
    return true;
  }
}

const lookUps = new Map<string, Promise<Parameters<Parameters<LookupFunction>[2]>>>();

/** Node looks up four names at a time, so a burst of requests would queue there, and that would count as TTFT. */
const lookUpOnce: LookupFunction = (host, options, answer) => {
  const known = lookUps.get(host) ?? new Promise((resolve) => lookup(host, options, (...found) => resolve(found)));
  lookUps.set(host, known);
  void known.then(([error, ...found]) => {
    if (error) lookUps.delete(host);
    answer(error, ...found);
  });
};
