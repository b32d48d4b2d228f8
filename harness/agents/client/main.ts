import { parentPort } from "node:worker_threads";
import { InputError } from "../../support/errors.ts";
import { runAgent } from "../common/flags.ts";
import { writeResultFile } from "../common/result-file.ts";
import { Endpoint } from "./endpoint.ts";
import { readOptions } from "./options.ts";
import { measure } from "./request.ts";
import { printResult, resultOf } from "./result.ts";
import { promptAt } from "./schedule.ts";
import { withSlowDown } from "./slow-down.ts";
import { runLoad, serveShare } from "./threads.ts";

if (parentPort) serveShare(parentPort);
else runAgent("client", main);

async function main(args: string[]): Promise<void> {
  const options = readOptions(args);
  const purpose = options.resultFile ? "Measuring" : "Warming up with";
  console.log(`${purpose} ${options.requests} requests at concurrency ${options.concurrency} on ${options.url}`);

  const trial = await measure(new Endpoint(options.url, false), promptAt(options, 0), () => {});
  if ("error" in trial) throw new InputError(`the trial request to ${options.url} failed: ${trial.error}`);

  const tallies = await withSlowDown(options.slowDown, () => runLoad(options, new URL(import.meta.url)));
  const result = resultOf(options, tallies);
  printResult(result, tallies);
  if (options.resultFile) writeResultFile(options.resultFile, result);
}
