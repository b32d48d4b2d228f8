import { parentPort, workerData } from "node:worker_threads";
import { readJob } from "./read-job.ts";

parentPort?.postMessage(await readJob(workerData));
