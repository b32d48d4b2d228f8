import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { JobHandle } from "../../model/job-report.ts";
import { writeFileAtomically } from "../../support/atomic-file.ts";
import { messageOf } from "../../support/errors.ts";
import { redact } from "../../support/redact.ts";
import { archiveIn, type Shortfall, unpack, withoutSlice } from "./archive.ts";
import { kindNamed } from "./kinds.ts";
import type { Kubectl } from "./kubectl.ts";
import { mirroredFiles, withRecord } from "./log-files.ts";
import { type Address, NOTES_FOLDER } from "./notes.ts";
import { containersOf, failedContainerOf, isRelay, type Pod, RELAY } from "./objects.ts";
import { SUPERVISOR } from "./step-containers.ts";

const CARRIER = /^results-\d+$/;
const NEVER_RAN = /is waiting to start|does not have a host assigned/;
const RELAY_LOG = `${RELAY}.log`;
const fourAtATime = pLimit(4);
const logName = (place: number): string => `pod-${place}.log`;

/** A job's files, by way of its containers' logs. */
export class PodOutput {
  readonly #kubectl: Kubectl;
  readonly #job: JobHandle;
  readonly #address: Address;
  readonly #secrets: string[];
  readonly #pods: [place: number, pod: Pod][];
  readonly #first: Pod | undefined;
  /** Newest first. */
  readonly #relays: Pod[];
  readonly #logs = new Map<string, Promise<string>>();

  /** `secrets` are hidden in all that it writes. */
  constructor(kubectl: Kubectl, job: JobHandle, address: Address, pods: Pod[], secrets: string[]) {
    this.#kubectl = kubectl;
    this.#job = job;
    this.#address = address;
    this.#secrets = secrets;
    const { place } = kindNamed(address.kind);
    const working = pods.filter((pod) => !isRelay(pod));
    let unplaced = Math.max(0, ...working.map((pod) => place(pod) ?? 0));
    this.#pods = working.map((pod) => [place(pod) ?? ++unplaced, pod]);
    this.#first = working.find((pod) => place(pod) === 0);
    this.#relays = pods
      .filter(isRelay)
      .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  }

  /** The logs so far, as far as the nodes still have them, in a folder of their own. They are never judged. */
  async copyLogs(): Promise<string> {
    const folder = join(this.#job.dir, NOTES_FOLDER, "live");
    const files = this.#address.isSupervised ? await this.#mirroredLogs() : await this.#podLogs();
    for (const [name, text] of withRecord(files)) writeFileAtomically(join(folder, name), redact(text, this.#secrets));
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

  /** After `fetch`: the log that best explains why a program failed. */
  failedProgramLog(): string | undefined {
    if (this.#address.isSupervised) return undefined;
    const failed = this.#pods.filter(([, pod]) => failedContainerOf(pod)).map(([place]) => logName(place));
    return [...failed, logName(0), RELAY_LOG].find((name) => existsSync(join(this.#job.dir, name)));
  }

  async #fetchFolder(): Promise<Shortfall | undefined> {
    const shortfalls: Shortfall[] = [];
    for (const pod of [this.#first ?? [], this.#relays].flat()) {
      const found = await this.#archiveOf(pod);
      if (Buffer.isBuffer(found)) return void (await unpack(found, this.#job.dir, this.#secrets));
      shortfalls.push(found);
    }
    const telling = shortfalls.find(({ kind }) => kind !== "absent") ?? shortfalls[0];
    return telling ?? { kind: "absent", why: "its first Pod is gone" };
  }

  async #archiveOf(pod: Pod): Promise<Buffer | Shortfall> {
    const holders = pod.spec.containers.filter(({ name }) => CARRIER.test(name) || name === RELAY);
    try {
      return archiveIn(await Promise.all(holders.map(({ name }) => this.#log(pod, name))), pod.metadata.name);
    } catch (error) {
      const why = messageOf(error);
      return { kind: NEVER_RAN.test(why) ? "absent" : "unreadable", why };
    }
  }

  async #mirroredLogs(): Promise<Map<string, string>> {
    return mirroredFiles(this.#first ? await this.#log(this.#first, SUPERVISOR).catch(() => "") : "");
  }

  async #podLogs(): Promise<Map<string, string>> {
    const named = [
      ...this.#pods.map(([place, pod]) => [logName(place), pod] as const),
      ...this.#relays.slice(0, 1).map((pod) => [RELAY_LOG, pod] as const),
    ];
    const files = new Map<string, string>();
    for (const [file, pod] of named) {
      const names = containersOf(pod).flatMap(({ name }) => (CARRIER.test(name) ? [] : name));
      const logs = await Promise.all(names.map((name) => this.#log(pod, name).catch(() => "")));
      const text = logs.map(withoutSlice).join("");
      if (text) files.set(file, text);
    }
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
