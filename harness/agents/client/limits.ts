import { readFileSync } from "node:fs";
import type { Tally } from "./share.ts";
import type { Summary } from "./statistics.ts";

/** A shorter run is mostly the start of the client, before its code is compiled. */
const SHORTEST_JUDGED_MS = 5000;
/** Lag matters above both of these. */
const LAG = { ms: 20, shareOfTtft: 0.05 };
const SATURATED = 0.9;
/** Node's own files, and those of its threads. */
const SPARE_FILES = 256;
const MORE_CPU = "give it more cores, or a node of its own";

interface Run {
  streams: number;
  tallies: Tally[];
  ttft?: Summary;
  itl?: Summary;
}

/** Why the figures are the client's and not the server's, with the remedy, if they are. */
export function clientLimit({ streams, tallies, ttft, itl }: Run): string | undefined {
  const codes = new Set(tallies.flatMap(({ outcomes }) => outcomes.map((each) => "error" in each && each.code)));
  if (codes.has("EMFILE")) {
    return `its open-file limit${openFileLimit()} is too low for ${streams} streams: raise ulimit -Hn to ${streams + SPARE_FILES} or more`;
  }
  if (codes.has("ENFILE")) return "its node ran out of open files: raise fs.file-max";
  if (codes.has("EADDRNOTAVAIL")) {
    return "its node ran out of local ports: set reuse_http_connections, or widen net.ipv4.ip_local_port_range";
  }
  if (!ttft) return undefined;
  for (const { lag } of tallies.filter(({ durationMs }) => durationMs >= SHORTEST_JUDGED_MS)) {
    if (lag.meanMs > Math.max(LAG.ms, LAG.shareOfTtft * ttft.median)) {
      return `its event loop ran ${lag.meanMs.toFixed(0)} ms late on average: ${MORE_CPU}`;
    }
    // A busy thread still keeps up as long as it comes round to each stream before the next chunk does.
    if (lag.utilization > SATURATED && 2 * lag.meanMs >= (itl?.median ?? 0)) {
      return `a thread was ${(100 * lag.utilization).toFixed(0)}% busy, and fell behind its streams: ${MORE_CPU}`;
    }
  }
  return undefined;
}

/** Node raises its soft limit to the hard one as it starts. */
function openFileLimit(): string {
  try {
    const limit = readFileSync("/proc/self/limits", "utf8").match(/^Max open files +(\d+)/m)?.[1];
    return limit ? ` of ${limit}` : "";
  } catch {
    return "";
  }
}
