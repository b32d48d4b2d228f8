import { parentPort } from "node:worker_threads";
import { readJob } from "./read-job.ts";

parentPort?.on("message", (request) => {
  readJob(request).then(
    (reading) => parentPort?.postMessage(reading),
    // Ends the thread with that error, whatever Node has been told to do with unhandled rejections.
    (error) =>
      queueMicrotask(() => {
        throw error;
      }),
  );
});
