import { createReadStream, createWriteStream, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { POD_OUTPUT } from "../../support/pod-layout.ts";
import { Redactor } from "../../support/redact.ts";
import { listOutput, STATE } from "./files.ts";
import { EVENTS } from "./mirror.ts";

/** The job's record quotes the logs. */
const RECORD = [EVENTS, ".disagg/failure"];

/** Rewrites each file of the output folder that holds a secret. One that cannot be searched is removed. */
export async function hideInOutput(secrets: string[]): Promise<void> {
  if (secrets.length === 0) return;
  for (const path of [...listOutput().map((file) => file.path), ...RECORD]) {
    const file = join(POD_OUTPUT, path);
    await hideIn(file, secrets).catch(() => rmSync(file, { force: true }));
  }
}

async function hideIn(file: string, secrets: string[]): Promise<void> {
  const search = new Redactor(secrets);
  for await (const _ of search.stream(createReadStream(file))) if (search.hasHidden) break;
  if (!search.hasHidden) return;
  const draft = join(STATE, "hidden");
  await pipeline(new Redactor(secrets).stream(createReadStream(file)), createWriteStream(draft));
  renameSync(draft, file);
}
