import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { beforeAll, inject, type TestContext } from "vitest";
import { type Reply, type Request, SOCKET_KEY } from "./protocol.ts";

let socket: Socket | undefined;
const waiting = new Map<string, { resolve(reply: Reply): void; reject(error: Error): void }[]>();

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
    const reply = await ask(context.task.name);
    if (reply.outcome === "fail" && reply.location) await loadForCodeFrame(reply.location.file).catch(() => {});
    follow(reply, context);
  };
}

/** For a hand-written test. Returns only a green verdict. */
export async function awaitVerdict(context: TestContext, id: string): Promise<unknown> {
  const reply = await ask(id, true);
  follow(reply.outcome === "fail" && reply.details ? { ...reply, message: `${id}: ${reply.message}` } : reply, context);
  return reply.details;
}

function follow({ outcome, status, message, location }: Reply, context: TestContext): void {
  if (outcome === "skip") context.skip(message);
  if (outcome !== "fail") return;
  const error = new Error(message);
  error.name = status;
  const place = location ? `\n    at ${location.file}:${location.line}:${location.column}` : "";
  error.stack = `${status}: ${message}${place}`;
  throw error;
}

function ask(id: string, inDetail = false): Promise<Reply> {
  return new Promise((resolve, reject) => {
    if (!waiting.has(id)) send({ verdictOf: id, inDetail });
    waiting.set(id, [...(waiting.get(id) ?? []), { resolve, reject }]);
  });
}

function send(request: Request): void {
  socket ??= openSocket();
  socket.write(`${JSON.stringify(request)}\n`);
}

function openSocket(): Socket {
  const path = inject(SOCKET_KEY as never) as string | undefined;
  if (!path) throw new Error("there is no run to join: add disagg() to the plugins of the Vitest config");
  const opened = connect(path).unref();
  createInterface({ input: opened })
    .on("error", () => {})
    .on("line", (line) => {
      const reply: Reply = JSON.parse(line);
      for (const { resolve } of waiting.get(reply.id) ?? []) resolve(reply);
      waiting.delete(reply.id);
    });
  return opened.on("close", () => {
    for (const { reject } of [...waiting.values()].flat())
      reject(new Error("the connection to the coordinator was lost"));
    waiting.clear();
    socket = undefined;
  });
}
