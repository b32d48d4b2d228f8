import type { Socket } from "node:net";
import { createInterface } from "node:readline";

/** Bytes travel as base64. */
export type Message =
  | { type: "hello"; token: string; node: number; nodeName: string; address: string }
  | { type: "start"; step: string; container: string; program: string }
  | { type: "signal"; signal: "TERM" | "KILL"; step?: string }
  | { type: "output"; step: string; data: string }
  | { type: "exit"; step: string; status: number }
  | { type: "file"; path: string; data: string; isFirst: boolean; isLast: boolean }
  | { type: "end" }
  /** From the job script. */
  | { type: "run"; token: string; step: string; container: string; nodes: number[] }
  | { type: "stop"; token: string };

/** Lines of JSON over a socket, which tells by closing that the other side is gone. */
export class Link {
  readonly socket: Socket;
  readonly closed: Promise<void>;

  constructor(socket: Socket, onMessage: (message: Message, link: Link) => void) {
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
    socket.setKeepAlive(true, 10_000).setNoDelay();
    socket.on("error", () => {});
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", (line) => {
        const message = parse(line);
        if (message) onMessage(message, this);
        else socket.destroy();
      });
  }

  /** Resolves once the message has left, so that a large file is never all in memory. */
  send(message: Message): Promise<void> {
    return new Promise((resolve) => this.socket.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }
}

function parse(line: string): Message | undefined {
  try {
    const message = JSON.parse(line);
    return typeof message.type === "string" ? message : undefined;
  } catch {
    return undefined;
  }
}
