import { posix } from "node:path";
import type { Mount } from "../../model/plan.ts";
import type { HostPathType, InitContainer, NamedMount } from "../../model/pods.ts";
import { bindText } from "../../model/text.ts";
import { InputError } from "../../support/errors.ts";
import { POD_OUTPUT } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { objectName, settingsOf } from "./metadata.ts";
import { DATA_FOLDER, DATA_VOLUME, OUTPUT_VOLUME } from "./pod-template.ts";

export const MOUNT_CHECK = "check-mounts";
const CHECK_SCRIPT = 'for path; do [ -e "$path" ] || { echo "$path is not on the claim $0"; exit 1; }; done';
/** Not any extension: folders are named `Llama-3.1` and `conf.d`. */
const FILE_NAME = /\.(jsonl?|ya?ml|toml|txt|csv|xml|conf|sh|py|so(\.\d+)*|jinja|whl|pem|crt|patch|gguf|parquet)$/;

/**
 * A plan's mounts as a Pod's. Left to itself, a node makes an empty folder of any source that is missing, and the job
 * would run without its model or its patch.
 */
export class PodMounts {
  readonly #job: JobRequest;
  readonly #hostPaths: string[] = [];
  readonly #claimPaths = new Set<string>();

  constructor(job: JobRequest) {
    this.#job = job;
  }

  /** A source is on the data claim or in the job's folder if it lies there, and otherwise on the node. */
  add(mount: Mount): NamedMount {
    const source = this.#bind(mount.source);
    const [mountPath = "", flags = ""] = this.#bind(mount.target).split(":");
    const place = { mountPath, ...(/\bro\b/.test(flags) && { readOnly: true }) };
    const roots = { [OUTPUT_VOLUME]: POD_OUTPUT, ...(settingsOf(this.#job).dataPvc && { [DATA_VOLUME]: DATA_FOLDER }) };
    for (const [name, root] of Object.entries(roots)) {
      const subPath = posix.relative(root, source);
      if (subPath.startsWith("..")) continue;
      if (subPath && name === DATA_VOLUME && this.#typeOf(source) !== "DirectoryOrCreate") this.#claimPaths.add(source);
      return { name, ...place, ...(subPath && { subPath }) };
    }
    return { name: this.#hostVolume(source), ...place };
  }

  /** The kubelet checks each against its type. */
  hostVolumes(): { name: string }[] {
    return this.#hostPaths.map((path) => ({
      name: this.#hostVolume(path),
      hostPath: { path, type: this.#typeOf(path) },
    }));
  }

  /** A part of a claim has no type to check, so a container looks for it before any other starts. */
  checks(image: string): InitContainer[] {
    if (this.#claimPaths.size === 0) return [];
    const command = ["sh", "-c", CHECK_SCRIPT, settingsOf(this.#job).dataPvc ?? "", ...this.#claimPaths];
    return [{ name: MOUNT_CHECK, image, command, volumeMounts: [{ name: DATA_VOLUME, mountPath: DATA_FOLDER }] }];
  }

  #hostVolume(source: string): string {
    if (settingsOf(this.#job).restricted) {
      throw new InputError(
        `${source} is a path on the node, which restricted security forbids: keep it under /data, on kubernetes.data_pvc`,
      );
    }
    if (!source.startsWith("/")) throw new InputError(`${source} cannot be mounted in a Pod: give an absolute path`);
    if (!this.#hostPaths.includes(source)) this.#hostPaths.push(source);
    return `disagg-host-${this.#hostPaths.indexOf(source)}`;
  }

  #typeOf(path: string): HostPathType {
    const types = Object.entries(settingsOf(this.#job).mountTypes ?? {});
    const known = types.findLast(([each]) => posix.relative(each, path) === "")?.[1];
    return known ?? (FILE_NAME.test(path) ? "File" : "Directory");
  }

  #bind(path: Mount["source"]): string {
    return bindText(path, (ref) => {
      if (ref.ref === "output") return POD_OUTPUT;
      if (ref.ref === "jobId") return objectName(this.#job);
      throw new InputError(`a Pod's mounts are fixed before it starts, so none can depend on its ${ref.ref}`);
    });
  }
}
