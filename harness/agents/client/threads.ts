import { once } from "node:events";
import { type MessagePort, Worker } from "node:worker_threads";
import type { Options } from "./options.ts";
import { COUNTER, runShare, type Share, type Tally } from "./share.ts";

const PROGRESS_INTERVAL_MS = 10_000;

/** Runs the whole load. `entry` is the script that calls `serveShare` when it is started as a thread. */
export async function runLoad(options: Options, entry: URL): Promise<Tally[]> {
  const counters = new Int32Array(new SharedArrayBuffer(4 * Object.keys(COUNTER).length));
  const slots = Math.min(options.concurrency, options.requests);
  const progress = setInterval(progressPrinter(counters, options.requests), PROGRESS_INTERVAL_MS);
  try {
    if (options.threads === 1) return [await runShare({ options, slots, counters })];
    const threads = Array.from({ length: options.threads }, () => new Worker(entry));
    // All have loaded before any starts, so that their clocks agree.
    await Promise.all(threads.map((thread) => once(thread, "message")));
    return await Promise.all(
      threads.map(async (thread, index): Promise<Tally> => {
        const share: Share = { options, slots: Math.floor((slots + index) / threads.length), counters };
        thread.postMessage(share);
        return (await once(thread, "message"))[0];
      }),
    );
  } finally {
    clearInterval(progress);
  }
}

export function serveShare(parent: MessagePort): void {
  parent.once("message", async (share: Share) => parent.postMessage(await runShare(share)));
  parent.postMessage("ready");
}

/** Silent while nothing arrives, so that a hung server is seen as a stall. */
function progressPrinter(counters: Int32Array, requests: number): () => void {
  let before = 0;
  return () => {
    const ended = Atomics.load(counters, COUNTER.ended);
    const isFlowing = Atomics.exchange(counters, COUNTER.isFlowing, 0) === 1;
    if (isFlowing || ended > before) console.log(`${ended} of ${requests} requests have ended`);
    before = ended;
  };
}
