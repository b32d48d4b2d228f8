// A job's output folder as its Pod prints it: a tar.gz, in slices of base64.
import { once } from "node:events";
import { join } from "node:path";
import { Transform } from "node:stream";
import { createGunzip } from "node:zlib";
import type { ReadEntry } from "tar";
import { FRAME } from "../../support/pod-layout.ts";
import { Redactor } from "../../support/redact.ts";
import { NOTES_FOLDER } from "./notes.ts";

/** `unreadable` may pass; the others will not. */
export type Shortfall = { kind: "unreadable" | "absent" | "unsendable"; why: string };

/** The archive whose slices are in these logs of one Pod, if all of it is. */
export async function archiveIn(logs: string[], pod: string): Promise<Buffer | Shortfall> {
  const slices = logs.flatMap((log) => sliceIn(log) ?? []);
  const [opening = ""] = slices;
  if (opening === "too-large") return { kind: "unsendable", why: "its output folder is over 6 MiB, compressed" };
  if (opening.startsWith("lacks-")) return { kind: "unsendable", why: `its image ${opening.replace("-", " ")}` };
  const archive = Buffer.concat(slices.map((slice) => Buffer.from(slice, "base64")));
  if (await isWhole(archive)) return archive;
  // A log that was cut short in passing can be read again.
  const kind = logs.some((log) => log.includes(FRAME.open)) ? "unreadable" : "absent";
  return { kind, why: `the logs of Pod ${pod} hold no whole copy of its output folder` };
}

export function withoutSlice(log: string): string {
  const start = log.lastIndexOf(FRAME.open);
  return start < 0 ? log : log.slice(0, start) + log.slice(start).replace(/^.*?\].*?(\]|$)/s, "");
}

/** Only plain files: a link could lead a reader to the runner's own. */
export async function unpack(archive: Buffer, dir: string, secrets: string[]): Promise<void> {
  const { Unpack } = await import("tar");
  const filter = (path: string, entry: object): boolean =>
    "type" in entry && ["File", "Link"].includes(String(entry.type)) && !join(path).startsWith(NOTES_FOLDER);
  // tar takes any stream here, though its types ask for an entry.
  const transform = secrets.length > 0 ? () => hiding(secrets) as unknown as ReadEntry : undefined;
  const unpacker = new Unpack({ cwd: dir, filter, transform, strict: true, preserveOwner: false });
  const done = once(unpacker, "close");
  unpacker.end(archive);
  await done;
}

/** It may be folded over several lines. */
function sliceIn(log: string): string | undefined {
  const start = log.lastIndexOf(FRAME.open);
  const rest = start < 0 ? "" : log.slice(start + FRAME.open.length).replaceAll("\n", "");
  const end = rest.indexOf(FRAME.close);
  return end < 0 ? undefined : rest.slice(0, end);
}

/** gzip ends with a checksum and a length, so a missing or damaged slice shows. */
async function isWhole(archive: Buffer): Promise<boolean> {
  if (archive.length === 0) return false;
  return once(createGunzip().end(archive).resume(), "end").then(
    () => true,
    () => false,
  );
}

function hiding(secrets: string[]): Transform {
  const redactor = new Redactor(secrets);
  return new Transform({
    transform: (chunk, _encoding, done) => done(null, redactor.push(chunk)),
    flush: (done) => done(null, redactor.end()),
  });
}
