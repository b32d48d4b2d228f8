import {
  appendFileSync,
  closeSync,
  createReadStream,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../support/errors.ts";
import { POD_OUTPUT } from "../../support/pod-layout.ts";
import type { Link, Message } from "./link.ts";

export const STATE = join(POD_OUTPUT, ".disagg");
/** The job's own record, and tools that a benchmark installed. */
const NOT_OUTPUT = [".disagg", ".tools"];
const CHUNK_BYTES = 1024 * 1024;

export interface OutputFile {
  /** Under the output folder. */
  path: string;
  size: number;
  version: string;
}

export function listOutput(folder = ""): OutputFile[] {
  try {
    return readdirSync(join(POD_OUTPUT, folder)).flatMap((name) => {
      const path = join(folder, name);
      const stats = NOT_OUTPUT.includes(path)
        ? undefined
        : lstatSync(join(POD_OUTPUT, path), { throwIfNoEntry: false });
      if (stats?.isDirectory()) return listOutput(path);
      return stats?.isFile() ? [{ path, size: stats.size, version: `${stats.size}@${stats.mtimeMs}` }] : [];
    });
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  }
}

export async function sendFile(link: Link, path: string): Promise<void> {
  let isFirst = true;
  try {
    for await (const chunk of createReadStream(join(POD_OUTPUT, path), { highWaterMark: CHUNK_BYTES })) {
      await link.send({ type: "file", path, data: chunk.toString("base64"), isFirst, isLast: false });
      isFirst = false;
    }
  } catch (error) {
    if (codeOf(error) === "ENOENT") return;
    throw error;
  }
  await link.send({ type: "file", path, data: "", isFirst, isLast: true });
}

/** A file appears whole or not at all. Each sender sends one at a time. */
export function receiveFile({ path, data, isFirst, isLast }: Message & { type: "file" }, sender: number): void {
  const draft = join(STATE, `incoming-${sender}`);
  (isFirst ? writeFileSync : appendFileSync)(draft, Buffer.from(data, "base64"));
  if (!isLast) return;
  mkdirSync(dirname(join(POD_OUTPUT, path)), { recursive: true });
  renameSync(draft, join(POD_OUTPUT, path));
}

/** Empty if there is no such file yet. */
export function readFrom(path: string, offset: number, most = CHUNK_BYTES): Buffer {
  const size = Math.min(most, (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0) - offset);
  if (size <= 0) return Buffer.alloc(0);
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.alloc(size);
    return buffer.subarray(0, readSync(file, buffer, 0, size, offset));
  } finally {
    closeSync(file);
  }
}
