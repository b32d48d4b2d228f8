import { createServer, type Server } from "node:net";
import type { PortRef } from "../../model/text.ts";

// Below every system's ephemeral range, and within the 15 bits that Dynamo allows.
const FIRST_PORT = 10_000;
const BLOCKS = 224;
const BLOCK_SIZE = 100;

export interface PortLease {
  ports: Map<string, number>;
  release(): void;
}

/**
 * A free port for each name. Ports come in blocks, and we listen on each block's first port for as long as the job
 * lives: that keeps other jobs, of any run on this machine, off ports that our servers have not opened yet.
 */
export async function leasePorts(wanted: PortRef[]): Promise<PortLease> {
  const spans = new Map<string, number>();
  for (const { name, span = 1 } of wanted) spans.set(name, Math.max(span, spans.get(name) ?? 1));
  const guards: Server[] = [];
  const release = (): void => {
    for (const guard of guards) guard.close();
  };
  const ports = new Map<string, number>();
  let block = Math.floor(Math.random() * BLOCKS);
  let [next, end, tried] = [0, 0, 0];

  for (const [name, span] of spans) {
    while (!ports.has(name)) {
      if (next + span <= end) {
        if (await areFree(next, span)) ports.set(name, next);
        next += span;
        continue;
      }
      if (++tried > BLOCKS) {
        release();
        throw new Error(`no ${span} free ports in a row were found for ${name}`);
      }
      block = (block + 1) % BLOCKS;
      const first = FIRST_PORT + block * BLOCK_SIZE;
      const guard = await listen(first);
      if (!guard) continue;
      guards.push(guard);
      [next, end] = [first + 1, first + BLOCK_SIZE];
    }
  }
  return { ports, release };
}

async function areFree(first: number, span: number): Promise<boolean> {
  for (let port = first; port < first + span; port++) {
    const server = await listen(port);
    if (!server) return false;
    await new Promise((closed) => server.close(closed));
  }
  return true;
}

function listen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.once("error", () => resolve(undefined)).listen(port, "127.0.0.1", () => resolve(server));
  });
}
