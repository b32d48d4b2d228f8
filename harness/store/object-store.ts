import { randomBytes } from "node:crypto";
import { lstat, mkdir, open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { S3Access } from "../model/reporting.ts";
import { codeOf } from "../support/errors.ts";
import { Bucket } from "./s3.ts";

/** Texts by key. No key is ever given two different texts, so writers need no lock. */
export interface ObjectStore {
  /** For messages. */
  readonly location: string;
  /** The keys directly under `prefix`, which ends in `/`, sorted. Throws if it cannot tell. */
  list(prefix: string): Promise<string[]>;
  get(key: string): Promise<string>;
  /** Readers see all of it or nothing. */
  put(key: string, text: string): Promise<void>;
  /** Fails the requests that are under way, and all later ones. */
  close?(): void;
}

/** The store that the `history` setting names. */
export function openStore(location: string, access: S3Access = {}, env = process.env): ObjectStore {
  const [, name, path] = location.match(/^s3:\/\/([^/]+)\/?(.*)$/s) ?? [];
  if (!name) return new FolderStore(location);
  const bucket = new Bucket(name, access, env);
  const root = path ? `${path}/` : "";
  return {
    location,
    list: async (prefix) => (await bucket.list(root + prefix)).map((key) => key.slice(root.length)),
    get: (key) => bucket.get(root + key),
    put: (key, text) => bucket.put(root + key, text),
    close: () => bucket.close(),
  };
}

export class FolderStore implements ObjectStore {
  readonly location: string;

  constructor(folder: string) {
    this.location = folder;
  }

  async list(prefix: string): Promise<string[]> {
    const folder = join(this.location, prefix);
    try {
      return (await readdir(folder)).flatMap((name) => (name.startsWith(".") ? [] : prefix + name)).sort();
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      await refuseDanglingLink(join(folder, "."));
      return [];
    }
  }

  get(key: string): Promise<string> {
    return readFile(join(this.location, key), "utf8");
  }

  async put(key: string, text: string): Promise<void> {
    const path = join(this.location, key);
    const draft = join(dirname(path), `.${randomBytes(8).toString("hex")}.tmp`);
    await mkdir(dirname(path), { recursive: true });
    try {
      const file = await open(draft, "wx");
      try {
        await file.writeFile(text);
        await file.sync();
      } finally {
        await file.close();
      }
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }
}

/** A link to a file system that is not mounted is no empty folder. */
async function refuseDanglingLink(path: string): Promise<void> {
  if (await lstat(path).catch(() => undefined)) await stat(path);
  else if (dirname(path) !== path) await refuseDanglingLink(dirname(path));
}
