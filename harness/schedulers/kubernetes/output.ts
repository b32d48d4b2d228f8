import { once } from "node:events";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { createGunzip } from "node:zlib";
import pLimit from "p-limit";
import type { JobHandle } from "../../model/job-report.ts";
import { writeFileAtomically } from "../../support/atomic-file.ts";
import { messageOf } from "../../support/errors.ts";
import { FRAME, MIRROR_MARK } from "../../support/pod-layout.ts";
import { JOB_LOG, STATE_FOLDER } from "../script/folder.ts";
import { kindNamed } from "./kinds.ts";
import type { Kubectl } from "./kubectl.ts";
import { type Address, NOTES_FOLDER } from "./notes.ts";
import { containersOf, type Pod } from "./objects.ts";
import { SUPERVISOR } from "./step-containers.ts";

const EVENTS = `${STATE_FOLDER}/events`;
const CARRIER = /^results-\d+$/;
const NEVER_RAN = /is waiting to start|does not have a host assigned/;
const fourAtATime = pLimit(4);

/** `unreadable` may pass; the others will not. */
export type Shortfall = { kind: "unreadable" | "absent" | "unsendable"; why: string };

/** A job's files, by way of its containers' logs. */
export class PodOutput {
  readonly #kubectl: Kubectl;
  readonly #job: JobHandle;
  readonly #address: Address;
  readonly #pods: [place: number, pod: Pod][];
  readonly #logs = new Map<string, Promise<string>>();

  constructor(kubectl: Kubectl, job: JobHandle, address: Address, pods: Pod[]) {
    this.#kubectl = kubectl;
    this.#job = job;
    this.#address = address;
    const { place } = kindNamed(address.kind);
    let unplaced = Math.max(0, ...pods.map((pod) => place(pod) ?? 0));
    this.#pods = pods.map((pod) => [place(pod) ?? ++unplaced, pod]);
  }

  /** The logs so far, as far as the nodes still have them, in a folder of their own. They are never judged. */
  async copyLogs(): Promise<string> {
    const folder = join(this.#job.dir, NOTES_FOLDER, "live");
    const files = this.#address.isSupervised ? await this.#mirroredLogs() : await this.#podLogs();
    for (const [name, text] of files) writeFileAtomically(join(folder, name), text);
    return folder;
  }

  /** Fills the job's folder: with the whole of the Pod's if that can be had, and otherwise with logs. */
  async fetch(): Promise<Shortfall | undefined> {
    const shortfall = await this.#fetchFolder();
    if (shortfall || !this.#address.isSupervised) {
      const logs = await this.copyLogs();
      if (existsSync(logs)) cpSync(logs, this.#job.dir, { recursive: true });
    }
    return shortfall;
  }

  async #fetchFolder(): Promise<Shortfall | undefined> {
    const first = this.#pods.find(([place]) => place === 0)?.[1];
    if (!first) return { kind: "absent", why: "its first Pod is gone" };
    const all = first.spec.containers.map(({ name }) => name);
    const carriers = all.filter((name) => CARRIER.test(name));
    let logs: string[];
    try {
      logs = await Promise.all((carriers.length > 0 ? carriers : all).map((name) => this.#log(first, name)));
    } catch (error) {
      const why = messageOf(error);
      return { kind: NEVER_RAN.test(why) ? "absent" : "unreadable", why };
    }
    const slices = logs.flatMap((log) => frameIn(log) ?? []);
    const [opening = ""] = slices;
    if (opening === "too-large") return { kind: "unsendable", why: "its output folder is over 6 MiB, compressed" };
    if (opening.startsWith("lacks-")) return { kind: "unsendable", why: `its image ${opening.replace("-", " ")}` };
    const archive = Buffer.concat(slices.map((slice) => Buffer.from(slice, "base64")));
    if (!(await isWhole(archive))) {
      // A log that was cut short in passing can be read again.
      const kind = logs.some((log) => log.includes(FRAME.open)) ? "unreadable" : "absent";
      return { kind, why: `the logs of Pod ${first.metadata.name} hold no whole copy of its output folder` };
    }
    await unpack(archive, this.#job.dir);
    return undefined;
  }

  async #mirroredLogs(): Promise<Map<string, string>> {
    const first = this.#pods.find(([place]) => place === 0)?.[1];
    const log = first ? await this.#log(first, SUPERVISOR).catch(() => "") : "";
    const files = new Map<string, string>();
    for (const line of log.split("\n").filter(Boolean)) {
      const named = line.slice(0, Math.max(0, line.indexOf(MIRROR_MARK)));
      const isFile = named === EVENTS || /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(named);
      const [name, text] = isFile ? [named, line.slice(named.length + MIRROR_MARK.length)] : [JOB_LOG, line];
      files.set(name, `${files.get(name) ?? ""}${text}\n`);
    }
    // Rotation takes the record's first lines, and with them the logs' names.
    const unnamed = [...files.keys()].filter(
      (name) => name !== EVENTS && name !== JOB_LOG && !files.get(EVENTS)?.includes(`\t${name}\n`),
    );
    if (unnamed.length > 0) files.set(EVENTS, startEvents(unnamed) + (files.get(EVENTS) ?? ""));
    return files;
  }

  async #podLogs(): Promise<Map<string, string>> {
    const files = new Map<string, string>();
    for (const [place, pod] of this.#pods) {
      const names = containersOf(pod).flatMap(({ name }) => (CARRIER.test(name) ? [] : name));
      const logs = await Promise.all(names.map((name) => this.#log(pod, name).catch(() => "")));
      const lines = logs.join("").split(/(?<=\n)/);
      const text = lines.filter((line) => !line.includes(FRAME.open)).join("");
      if (text) files.set(`pod-${place}.log`, text);
    }
    if (files.size > 0) files.set(EVENTS, startEvents([...files.keys()]));
    return files;
  }

  #log(pod: Pod, container: string): Promise<string> {
    const { name } = pod.metadata;
    const key = `${name}/${container}`;
    const read = async (): Promise<string> =>
      `${await this.#kubectl.output(this.#address, ["logs", name, "-c", container])}\n`.replace(/^\n$/, "");
    const log = this.#logs.get(key) ?? fourAtATime(read);
    this.#logs.set(key, log);
    return log;
  }
}

/** The lines by which a job's record names its logs. */
function startEvents(logs: string[]): string {
  return logs.map((log) => `0\tstart\t${log.replace(/\.log$/, "").replace(/\W/g, "_")}\t${log}\n`).join("");
}

function frameIn(log: string): string | undefined {
  const start = log.lastIndexOf(FRAME.open);
  const end = log.indexOf(FRAME.close, start);
  return start < 0 || end < 0 ? undefined : log.slice(start + FRAME.open.length, end);
}

/** gzip ends with a checksum and a length, so a missing or damaged slice shows. */
async function isWhole(archive: Buffer): Promise<boolean> {
  if (archive.length === 0) return false;
  return once(createGunzip().end(archive).resume(), "end").then(
    () => true,
    () => false,
  );
}

/** Only plain files: a link could lead a reader to the runner's own. */
async function unpack(archive: Buffer, dir: string): Promise<void> {
  const { Unpack } = await import("tar");
  const filter = (path: string, entry: object): boolean =>
    "type" in entry && ["File", "Link"].includes(String(entry.type)) && !join(path).startsWith(NOTES_FOLDER);
  const unpacker = new Unpack({ cwd: dir, filter, strict: true, preserveOwner: false });
  const done = once(unpacker, "close");
  unpacker.end(archive);
  await done;
}
