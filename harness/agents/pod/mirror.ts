import { join } from "node:path";
import { MIRROR_MARK, POD_OUTPUT } from "../../support/pod-layout.ts";
import { redact } from "../../support/redact.ts";
import { readFrom } from "./files.ts";

export const EVENTS = ".disagg/events";

/** Each started step's log, by the step's name. */
export function stepLogs(): Map<string, string> {
  const events = readFrom(join(POD_OUTPUT, EVENTS), 0).toString();
  return new Map([...events.matchAll(/^\S+\tstart\t(\w+)\t(.+)\n/gm)].map(([, step = "", log = ""]) => [step, log]));
}

/** Prints the job's logs as they grow, for `kubectl logs`, `disagg logs` and a Pod that is taken away. */
export function mirrorLogs(secrets: string[]): () => void {
  const offsets = new Map<string, number>();
  const print = (): void => {
    for (const name of new Set([EVENTS, "job.log", ...stepLogs().values()])) {
      const offset = offsets.get(name) ?? 0;
      const fresh = readFrom(join(POD_OUTPUT, name), offset);
      // A progress bar may never end its line.
      const length = fresh.lastIndexOf("\n") + 1 || (fresh.length > 65_536 ? fresh.length : 0);
      if (length === 0) continue;
      offsets.set(name, offset + length);
      const lines = redact(fresh.toString("utf8", 0, length), secrets)
        .replace(/\n$/, "")
        .split("\n");
      process.stdout.write(lines.map((line) => `${name}${MIRROR_MARK}${line}\n`).join(""));
    }
  };
  const timer = setInterval(print, 500);
  return () => {
    clearInterval(timer);
    print();
  };
}
