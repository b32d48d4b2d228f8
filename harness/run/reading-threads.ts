import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { Reading, ReadRequest } from "./read-job.ts";

/** A thread takes longer to start than most jobs take to read, so it waits this long for the next. */
const IDLE_MS = 2000;

const twoAtATime = pLimit(2);
const idle = new Map<Worker, NodeJS.Timeout>();

/** Results and logs reach gigabytes, and polling must not wait for them. A thread that fails is not used again. */
export function readInThread(request: ReadRequest): Promise<Reading> {
  return twoAtATime(async () => {
    const [worker = start()] = idle.keys();
    leaveIdle(worker);
    worker.postMessage(request);
    worker.ref();
    const [reading] = await once(worker, "message");
    worker.unref();
    const retire = (): void => {
      leaveIdle(worker);
      void worker.terminate();
    };
    idle.set(worker, setTimeout(retire, IDLE_MS).unref());
    return reading;
  });
}

function start(): Worker {
  const worker = new Worker(new URL("../../dist/run/read-job-thread.js", import.meta.url), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });
  worker.unref();
  return worker.on("error", () => leaveIdle(worker));
}

function leaveIdle(worker: Worker): void {
  clearTimeout(idle.get(worker));
  idle.delete(worker);
}
