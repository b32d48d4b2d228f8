import { open } from "node:fs/promises";
import { extname } from "node:path";
import { Readable } from "node:stream";
import pLimit from "p-limit";
import { prefixOf } from "../config/reporting.ts";
import type { S3Settings } from "../model/reporting.ts";
import { messageOf } from "../support/errors.ts";
import { withoutEndSlash } from "../support/http.ts";
import { Redactor, redact } from "../support/redact.ts";
import type { RunHeader } from "./run-state.ts";
import { Bucket } from "./s3.ts";
import type { LocalFile } from "./upload-files.ts";

const FILES_AT_ONCE = 4;
/** After a failure, so that an outage costs one wait and not one for each job. */
const REST_MS = 60_000;
const TEXT = /^(|\.(log|out|err|txt|md|sh|ya?ml|toml|csv|jsonl?|xml|conf))$/;

const fewAtOnce = pLimit(FILES_AT_ONCE);

/** Where one run's files go in one bucket. Paths are relative to that place. */
export class Destination {
  readonly #bucket: Bucket;
  readonly #root: string;
  readonly #webUrl: string | undefined;
  #failure: { error: unknown; at: number } | undefined;

  constructor(s3: S3Settings, run: RunHeader, env: NodeJS.ProcessEnv, webUrl?: string) {
    this.#bucket = new Bucket(s3.bucket, s3, env);
    this.#root = `${prefixOf(s3)}${run.startedAt.slice(0, 10)}/${run.id}/`;
    this.#webUrl = webUrl;
  }

  url(path = ""): string {
    return `s3://${this.#bucket.name}/${this.#root}${path}`;
  }

  /** For a browser: that page of the folder, or on AWS the folder in its console, which handles signing in. */
  link(folder: string, page: string): string {
    const { name, endpoint } = this.#bucket;
    const key = encodePath(this.#root + folder);
    const base = this.#webUrl ?? (endpoint && `${withoutEndSlash(endpoint)}/${name}`);
    if (base) return `${withoutEndSlash(base)}/${key}${page}`;
    return `https://console.aws.amazon.com/s3/buckets/${name}?prefix=${key}`;
  }

  /** Stops at the first file that S3 does not take. Returns those that could not be opened here. */
  async send(folder: string, files: LocalFile[], secrets: string[]): Promise<LocalFile[]> {
    const errors: unknown[] = [];
    const unreadable: LocalFile[] = [];
    await fewAtOnce.map(files, async (each) => {
      if (errors.length > 0) return;
      const file = await open(each.path).catch(() => void unreadable.push(each));
      if (!file) return;
      try {
        const { size } = await file.stat();
        const hidden = new Redactor(secrets).stream(file.createReadStream({ autoClose: false }));
        await this.#upload(folder + redact(each.name, secrets), Readable.from(hidden), size);
      } catch (error) {
        errors.push(error);
      } finally {
        await file.close();
      }
    });
    if (errors.length > 0) throw errors[0];
    return unreadable;
  }

  sendText(path: string, text: string): Promise<void> {
    return this.#upload(path, Readable.from([Buffer.from(text)]), text.length);
  }

  tryAgain(): void {
    this.#failure = undefined;
  }

  close(): void {
    this.#bucket.close();
  }

  async #upload(path: string, body: Readable, size: number): Promise<void> {
    if (this.#failure && Date.now() - this.#failure.at < REST_MS) throw this.#failure.error;
    try {
      await this.#bucket.upload(this.#root + path, { body, size, type: typeOf(path) });
    } catch (error) {
      // A 400 is about this one file.
      if (!messageOf(error).includes("HTTP 400")) this.#failure = { error, at: Date.now() };
      throw error;
    }
  }
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

function typeOf(path: string): string {
  if (path.endsWith(".html")) return "text/html; charset=utf-8";
  return TEXT.test(extname(path)) ? "text/plain; charset=utf-8" : "application/octet-stream";
}
