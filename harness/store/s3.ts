import type { Readable } from "node:stream";
import type { S3Client } from "@aws-sdk/client-s3";
import { credentialOf } from "../config/reporting.ts";
import type { S3Access } from "../model/reporting.ts";
import { codeOf, InputError, messageOf } from "../support/errors.ts";

const CONNECT_MS = 5000;
const SILENCE_MS = 30_000;
/** For a whole request with its retries, other than a file's upload. */
const SMALL_REQUEST_MS = 100_000;
const SMALLEST_PART = 8 * 2 ** 20;
const PARTS_AT_ONCE = 2;
/** S3 takes 10,000, and hiding secrets can lengthen a file. */
const MOST_PARTS = 5000;

export interface Upload {
  body: Readable;
  /** Roughly, in bytes. */
  size: number;
  type: string;
}

/** One bucket. The SDK is loaded by the first request. Errors say what went wrong in a line. */
export class Bucket {
  readonly name: string;
  /** Undefined for AWS. */
  readonly endpoint: string | undefined;
  readonly #access: S3Access;
  readonly #env: NodeJS.ProcessEnv;
  #client: Promise<S3Client> | undefined;
  #isClosed = false;

  constructor(name: string, access: S3Access, env: NodeJS.ProcessEnv) {
    this.name = name;
    this.endpoint = access.endpoint_url || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
    this.#access = access;
    this.#env = env;
  }

  /** The keys directly under `prefix`, sorted. */
  list(prefix: string): Promise<string[]> {
    return this.#ask(async (client, { ListObjectsV2Command }) => {
      const keys: string[] = [];
      let next: string | undefined;
      do {
        const request = { Bucket: this.name, Prefix: prefix, Delimiter: "/", ContinuationToken: next };
        const page = await client.send(new ListObjectsV2Command(request), inTime());
        // A proxy's own page parses as a listing of nothing.
        if (page.IsTruncated === undefined) throw new Error("the answer is not a listing of a bucket");
        keys.push(...(page.Contents ?? []).flatMap(({ Key }) => Key ?? []));
        next = page.NextContinuationToken;
        if (page.IsTruncated && !next) throw new Error("the listing is cut short");
      } while (next);
      return keys.sort();
    });
  }

  get(key: string): Promise<string> {
    return this.#ask(async (client, { GetObjectCommand }) => {
      const { Body } = await client.send(new GetObjectCommand({ Bucket: this.name, Key: key }), inTime());
      return (await Body?.transformToString()) ?? "";
    });
  }

  put(key: string, text: string): Promise<void> {
    return this.#ask(async (client, { PutObjectCommand }) => {
      const request = { Bucket: this.name, Key: key, Body: text, ContentType: "application/json" };
      await client.send(new PutObjectCommand(request), inTime());
    });
  }

  /** In parts if it is large, so that memory stays bounded. */
  upload(key: string, { body, size, type }: Upload): Promise<void> {
    return this.#ask(async (client) => {
      const { Upload: Parts } = await import("@aws-sdk/lib-storage");
      const params = { Bucket: this.name, Key: key, Body: body, ContentType: type };
      const partSize = Math.max(SMALLEST_PART, Math.ceil(size / MOST_PARTS));
      await new Parts({ client, params, partSize, queueSize: PARTS_AT_ONCE }).done();
    }).finally(() => body.destroy());
  }

  /** Ends the requests that are under way, and refuses their retries. */
  close(): void {
    this.#isClosed = true;
    this.#client?.then((client) => client.destroy()).catch(() => {});
  }

  async #ask<T>(request: (client: S3Client, sdk: typeof import("@aws-sdk/client-s3")) => Promise<T>): Promise<T> {
    try {
      this.#client ??= this.#connect();
      return await request(await this.#client, await import("@aws-sdk/client-s3"));
    } catch (error) {
      throw Object.assign(new Error(describe(error)), { code: (error as Error).name });
    }
  }

  async #connect(): Promise<S3Client> {
    const [env, access] = [this.#env, this.#access];
    const accessKeyId = credentialOf(access.access_key_id, env);
    const secretAccessKey = credentialOf(access.secret_access_key, env);
    const credentials = (accessKeyId || secretAccessKey) && {
      accessKeyId: accessKeyId ?? env.AWS_ACCESS_KEY_ID ?? missing("access_key_id"),
      secretAccessKey: secretAccessKey ?? env.AWS_SECRET_ACCESS_KEY ?? missing("secret_access_key"),
    };
    // It warns that its later releases will drop Node 20, which is why it is pinned.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    const sdk = await import("@aws-sdk/client-s3");
    const client = new sdk.S3Client({
      region: access.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1",
      followRegionRedirects: true,
      ...(this.endpoint && { endpoint: this.endpoint, forcePathStyle: true }),
      ...(credentials && { credentials }),
      // Services other than AWS mishandle the SDK's default checksums.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      requestHandler: { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS },
    });
    client.middlewareStack.add(
      (next) => (args) => (this.#isClosed ? Promise.reject(new Error("interrupted")) : next(args)),
      {
        step: "deserialize",
      },
    );
    return client;
  }
}

function inTime(): { abortSignal: AbortSignal } {
  return { abortSignal: AbortSignal.timeout(SMALL_REQUEST_MS) };
}

function missing(key: string): never {
  throw new InputError(`reporting.s3 has one half of a key: add ${key}`);
}

function describe(error: unknown): string {
  const { name, $metadata } = error as Error & { $metadata?: { httpStatusCode?: number } };
  if (name === "CredentialsProviderError") {
    return "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the keys of reporting.s3";
  }
  if (name === "TimeoutError" || name === "AbortError") return `S3 gave no answer (${codeOf(error) ?? "timed out"})`;
  const message = messageOf(error).split("\n")[0]?.replace(/\.$/, "") || codeOf(error) || name;
  return $metadata?.httpStatusCode ? `${message} (${name}, HTTP ${$metadata.httpStatusCode})` : message;
}
