import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { beforeAll, inject, type TestContext } from "vitest";
import { type Reply, type Request, SOCKET_KEY } from "./protocol.ts";

let socket: Socket | undefined;
const waiting = new Map<string, { resolve(reply: Reply): void; reject(error: Error): void }>();

/** Called once by each generated file, with a way to make Vite load a config. Returns the body of all its tests. */
export function clusterTests(
  loadForCodeFrame: (file: string) => Promise<unknown>,
): (context: TestContext) => Promise<void> {
  // Only here is it known which tests -t, a line number or a shard has left to run.
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a hook's fixtures from this pattern.
  beforeAll(({}, file) => {
    send({
      announce: file.tasks.filter((task) => task.mode === "run" || task.mode === "queued").map((task) => task.name),
    });
  });

  return async (context) => {
    const { task } = context;
    const reply = await new Promise<Reply>((resolve, reject) => {
      waiting.set(task.name, { resolve, reject });
      send({ verdictOf: task.name });
    });
    Object.assign(task.meta, { disagg: reply.details });
    if (reply.outcome === "pass") return;
    if (reply.outcome === "skip") return context.skip(reply.message);

    const error = new Error(reply.message);
    error.name = reply.status;
    error.stack = `${error.name}: ${error.message}`;
    if (reply.location) {
      const { file, line, column } = reply.location;
      error.stack += `\n    at ${file}:${line}:${column}`;
      await loadForCodeFrame(file).catch(() => {});
    }
    throw error;
  };
}

function send(request: Request): void {
  socket ??= openSocket();
  socket.write(`${JSON.stringify(request)}\n`);
}

function openSocket(): Socket {
  const opened = connect(inject(SOCKET_KEY as never) as string).unref();
  createInterface({ input: opened })
    .on("error", () => {})
    .on("line", (line) => {
      const reply: Reply = JSON.parse(line);
      waiting.get(reply.id)?.resolve(reply);
      waiting.delete(reply.id);
    });
  return opened.on("close", () => {
    for (const { reject } of waiting.values()) reject(new Error("the connection to the coordinator was lost"));
    waiting.clear();
    socket = undefined;
  });
}
