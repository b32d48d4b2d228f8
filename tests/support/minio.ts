import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as sdk from "@aws-sdk/client-s3";
import { execa } from "execa";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";
import { serviceEnv } from "./services.ts";

export const KEYS = { access_key_id: "planted-key-id", secret_access_key: "planted-s3-secret" };

/** Keeps the SDK from looking for credentials or addresses anywhere but where a test says. */
export const NO_AWS = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith("AWS_") ? [[name, undefined]] : [])),
  ),
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
};

/** Real MinIO on loopback, for the enclosing suite. */
export function useMinio() {
  let folder, server, port, client;
  let buckets = 0;
  beforeAll(async () => {
    for (const [name, value] of Object.entries(NO_AWS)) vi.stubEnv(name, value);
    folder = mkdtempSync(join(tmpdir(), "disagg-minio-"));
    const probe = await listening(createServer());
    port = probe.address().port;
    await once(probe.close(), "close");
    server = execa("minio", ["server", "data", "--address", `127.0.0.1:${port}`, "--certs-dir", "certs"], {
      ...{ cwd: folder, reject: false, stdio: "ignore" },
      env: {
        ...serviceEnv(["minio"]),
        ...{ MINIO_ROOT_USER: KEYS.access_key_id, MINIO_ROOT_PASSWORD: KEYS.secret_access_key },
        ...{ MINIO_UPDATE: "off", MINIO_BROWSER: "off", MINIO_CALLHOME_ENABLE: "off" },
      },
    });
    client = new sdk.S3Client({
      ...{ endpoint: `http://127.0.0.1:${port}`, region: "us-east-1", forcePathStyle: true },
      credentials: { accessKeyId: KEYS.access_key_id, secretAccessKey: KEYS.secret_access_key },
    });
    await vi.waitFor(() => client.send(new sdk.ListBucketsCommand({})), { timeout: 90_000, interval: 200 });
  }, 120_000);
  afterAll(async () => {
    client?.destroy();
    server?.kill();
    await server;
    rmSync(folder, { recursive: true, force: true });
  }, 60_000);

  /** A new bucket that anyone may read, behind a gate whose `state` is "up", "down" or "silent". */
  return async function createBucket() {
    const Bucket = `bucket-${++buckets}`;
    await client.send(new sdk.CreateBucketCommand({ Bucket }));
    const Statement = [
      { Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource: `arn:aws:s3:::${Bucket}/*` },
    ];
    await client.send(
      new sdk.PutBucketPolicyCommand({ Bucket, Policy: JSON.stringify({ Version: "2012-10-17", Statement }) }),
    );
    const gate = await gateTo(port);
    const get = (Key) => client.send(new sdk.GetObjectCommand({ Bucket, Key }));
    const bucket = {
      gate,
      s3: { bucket: Bucket, endpoint_url: gate.url, ...KEYS },
      get,
      text: async (key) => (await get(key)).Body.transformToString(),
      put: (Key, Body) => client.send(new sdk.PutObjectCommand({ Bucket, Key, Body })),
      keys: async () =>
        ((await client.send(new sdk.ListObjectsV2Command({ Bucket }))).Contents ?? []).map(({ Key }) => Key),
      contents: async () =>
        Object.fromEntries(await Promise.all((await bucket.keys()).map(async (key) => [key, await bucket.text(key)]))),
    };
    return bucket;
  };
}

async function gateTo(port) {
  const sockets = new Set();
  let state = "up";
  const server = await listening(
    createServer((near) => {
      sockets.add(near.on("error", () => {}));
      if (state === "down") return near.destroy();
      if (state === "silent") return near.once("data", () => (gate.unanswered += 1));
      const far = connect(port, "127.0.0.1").on("error", () => near.destroy());
      near
        .on("close", () => far.destroy())
        .pipe(far)
        .pipe(near);
    }),
  );
  const gate = {
    url: `http://127.0.0.1:${server.address().port}`,
    unanswered: 0,
    set state(next) {
      state = next;
      for (const socket of sockets) socket.destroy();
    },
  };
  onTestFinished(() => {
    gate.state = "down";
    server.close();
  });
  return gate;
}

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
