import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { expect, onTestFinished, test, vi } from "vitest";
import { Destination } from "../../harness/store/destination.ts";
import { History } from "../../harness/store/history.ts";
import { Outbox } from "../../harness/store/history-outbox.ts";
import { openStore } from "../../harness/store/object-store.ts";
import { listen } from "../support/listener.ts";
import { KEYS, useMinio } from "../support/minio.ts";
import { describeWith } from "../support/services.ts";

vi.setConfig({ testTimeout: 120_000 });

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "disagg-s3-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describeWith(["minio"], "S3 on MinIO", () => {
  const createBucket = useMinio();

  test("a listing has every page, and only what is directly under its prefix", async () => {
    const { s3 } = await createBucket();
    const store = openStore(`s3://${s3.bucket}/a b`, s3, {});
    const keys = Array.from({ length: 1005 }, (_, index) => `runs/${index}.json`);
    await pLimit(16).map([...keys, "runs/deeper/x", "runs-2/x"], (key) => store.put(key, key));
    expect(await store.list("runs/")).toEqual(keys.sort());
    expect(await store.get("runs/7.json")).toBe("runs/7.json");
  });

  test("runs that end at once are all recorded", async () => {
    const { s3 } = await createBucket();
    const open = () => openStore(`s3://${s3.bucket}`, s3, {});
    const runs = Array.from({ length: 12 }, (_, index) => `20200101-000000-${10 + index}`);
    const figures = [{ metric: "output_throughput", at: {}, samples: [1] }];
    const tests = [
      { id: "t", cluster: "c", series: "s", definition: "d", simulated: false, nodes: [], identity: {}, figures },
    ];
    await Promise.all(
      runs.map(async (id) => {
        const [outbox, store] = [new Outbox(scratch()), open()];
        await outbox.add({ run: { id, startedAt: "2020-01-01T00:00:00Z", labels: {} }, tests }, "main", store);
        await outbox.deliver(store);
      }),
    );
    expect((await (await History.open(open(), "main")).past("s")).map(({ run }) => run.id)).toEqual(runs);
  });

  test("a large file goes in parts, with a secret hidden across chunks and every other byte kept", async () => {
    const bucket = await createBucket();
    const secret = "planted-across-chunks";
    const pieces = [2 ** 16 - 5, 8 * 2 ** 20 - 2 ** 16 - secret.length, 9 * 2 ** 20].map((size) =>
      Buffer.alloc(size, "\xff\x00ab", "latin1"),
    );
    const joined = (text) => Buffer.concat(pieces.flatMap((piece) => [piece, Buffer.from(text)]));
    const files = ["a log #1", "empty", "gone"].map((name) => ({ name, path: join(scratch(), name) }));
    writeFileSync(files[0].path, joined(secret));
    writeFileSync(files[1].path, "");
    const destination = new Destination(bucket.s3, { id: "run", startedAt: "2020-01-01T00:00:00Z" }, {});
    expect(await destination.send("job/", files, [secret])).toEqual([files[2]]);

    const { ETag, Body } = await bucket.get("srtslurm/2020-01-01/run/job/a log #1");
    const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
    expect(ETag).toMatch(/-3"$/);
    expect(digest(await Body.transformToByteArray())).toBe(digest(joined("[secret]")));
    expect(await bucket.text("srtslurm/2020-01-01/run/job/empty")).toBe("");
  });

  test("a store that cannot be asked says why", async () => {
    const { s3 } = await createBucket();
    const list = (access) => openStore(`s3://${s3.bucket}`, access, {}).list("runs/");
    const { endpoint_url } = s3;
    await expect(list({ ...s3, secret_access_key: "wrong" })).rejects.toThrow(/SignatureDoesNotMatch, HTTP 403/);
    await expect(list({ ...s3, secret_access_key: "$UNSET" })).rejects.toThrow("UNSET, which is not set");
    await expect(list({ endpoint_url, access_key_id: "x" })).rejects.toThrow("add secret_access_key");
    const portal = await listen(() => [200, "<html><body>Sign in</body></html>"]);
    await expect(list({ ...KEYS, endpoint_url: portal.url })).rejects.toThrow("not a listing");
  });
});
