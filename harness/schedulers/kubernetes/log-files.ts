// Containers' logs as the files of a job's folder, by name.
import { MIRROR_MARK } from "../../support/pod-layout.ts";
import { JOB_LOG, STATE_FOLDER } from "../script/folder.ts";

const EVENTS = `${STATE_FOLDER}/events`;

/** The supervisor prints each file's lines after its name. */
export function mirroredFiles(log: string): Map<string, string> {
  const files = new Map<string, string>();
  for (const line of log.split("\n").filter(Boolean)) {
    const named = line.slice(0, Math.max(0, line.indexOf(MIRROR_MARK)));
    const isFile = named === EVENTS || /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(named);
    const [name, text] = isFile ? [named, line.slice(named.length + MIRROR_MARK.length)] : [JOB_LOG, line];
    files.set(name, `${files.get(name) ?? ""}${text}\n`);
  }
  return files;
}

/** With every log named in the job's record. A program keeps no record, and rotation takes a mirrored one's start. */
export function withRecord(files: Map<string, string>): Map<string, string> {
  const events = files.get(EVENTS) ?? "";
  const unnamed = [...files.keys()].filter(
    (name) => name !== EVENTS && name !== JOB_LOG && !events.includes(`\t${name}\n`),
  );
  const starts = unnamed.map((log) => `0\tstart\t${log.replace(/\.log$/, "").replace(/\W/g, "_")}\t${log}\n`);
  return starts.length > 0 ? new Map([...files, [EVENTS, starts.join("") + events]]) : files;
}
