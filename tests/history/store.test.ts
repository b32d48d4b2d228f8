import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { HISTORY_RUNS } from "../../harness/gates/history.ts";
import { History } from "../../harness/store/history.ts";
import { Outbox } from "../../harness/store/history-outbox.ts";
import { digestOf, recordKey, serialize, sharedKey } from "../../harness/store/history-record.ts";
import { runsOf } from "../../harness/store/history-series.ts";
import { FolderStore } from "../../harness/store/object-store.ts";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "disagg-history-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function recordOf(night, ids, regressed) {
  const startedAt = new Date(Date.UTC(2026, 0, 1 + night)).toISOString();
  const figures = [{ metric: "output_throughput", at: {}, samples: [night], regressed }];
  const tests = ids.map((id) => ({ id, cluster: "c", series: id, nodes: [], identity: {}, figures }));
  return { run: { id: `${startedAt.slice(0, 10)}`, startedAt, labels: {} }, tests };
}

function storeOf(records) {
  const objects = new Map();
  for (const record of records) {
    const roster = { tests: record.tests.map(({ id, cluster, series }) => ({ id, cluster, series })) };
    objects.set(sharedKey(digestOf(roster)), serialize(roster));
    objects.set(recordKey("main", record.run.id, roster), serialize(record));
  }
  return {
    location: "memory",
    list: async (prefix) => [...objects.keys()].filter((key) => key.startsWith(prefix)).sort(),
    get: vi.fn(async (key) => objects.get(key)),
    put: async (key, text) => void objects.set(key, text),
  };
}

it("reads only the records that a series needs", async () => {
  const year = Array.from({ length: 365 }, (_, night) =>
    recordOf(night, night % 30 === 0 ? ["nightly", "monthly"] : ["nightly"], night >= 360 || undefined),
  );
  const store = storeOf(year);
  const history = await History.open(store, "main");
  expect(await history.past("new")).toEqual([]);
  expect(store.get).toHaveBeenCalledTimes(2);
  expect(await history.past("nightly")).toHaveLength(HISTORY_RUNS + 5);
  expect(await history.past("monthly")).toHaveLength(13);
  expect(store.get).toHaveBeenCalledTimes(2 + HISTORY_RUNS + 5 + 9);
});

it("reads each record once for all the tests in it", async () => {
  const ids = Array.from({ length: 20 }, (_, index) => `test${index}`);
  const store = storeOf(Array.from({ length: 365 }, (_, night) => recordOf(night, ids)));
  const history = await History.open(store, "main");
  for (const id of ids) expect((await history.past(id)).map((test) => test.id)).toEqual(Array(HISTORY_RUNS).fill(id));
  expect(store.get).toHaveBeenCalledTimes(1 + HISTORY_RUNS);
});

it("sees the same again from the same keys, and counts a run with two records once", async () => {
  const store = storeOf([recordOf(1, ["a"]), recordOf(1, ["a", "b"]), recordOf(2, ["a"])]);
  const { keys } = await History.open(store, "main");
  expect(await (await History.open(store, "main")).past("a")).toHaveLength(2);
  expect(await (await History.open(store, "main", keys.slice(0, 2))).past("a")).toHaveLength(1);
});

it("forgets the red runs between an accepted run and its acceptance, but not later ones", async () => {
  const store = storeOf([recordOf(0, ["a"]), ...[1, 2, 5].map((night) => recordOf(night, ["a"], true))]);
  const acceptance = { run: "2026-01-02", series: ["a"], reason: "why", acceptedAt: "2026-01-04T12:00:00.000Z" };
  await (await History.open(store, "main")).accept(acceptance);
  const runs = runsOf(await (await History.open(store, "main")).past("a"), { metric: "output_throughput", at: {} });
  expect(runs.map(({ samples, accepted }) => [samples[0], Boolean(accepted)])).toEqual([
    [0, false],
    [1, true],
    [5, false],
  ]);
});

it("loses nothing to runs that end at once", async () => {
  const folder = scratch();
  const store = new FolderStore(join(folder, "store"));
  const deliver = async (_, night) => {
    const outbox = new Outbox(join(folder, String(night)));
    await outbox.add(recordOf(night, ["a"]), "main", store);
    await outbox.deliver(store);
  };
  await Promise.all(Array.from({ length: 12 }, deliver));
  expect(await (await History.open(store, "main")).past("a")).toHaveLength(12);
});

it("reads a history of format 1, and refuses a later one by name", async () => {
  const folder = scratch();
  cpSync(new URL("fixtures/format-1", import.meta.url), folder, { recursive: true });
  const history = await History.open(new FolderStore(folder), "main");
  const [test] = await history.past(history.current()[0].series);
  expect(test).toMatchObject({ id: "a", cluster: "local", acceptance: { reason: "a sample" } });
  expect(test.figures[0]).toEqual({ metric: "output_throughput", at: { concurrency: 8 }, samples: [1000] });
  expect((await history.definition(test.definition)).series).toMatchObject({ "resources.gpu_type": "h100" });

  writeFileSync(join(folder, history.keys[0]), '{"format": 2}');
  await expect((await History.open(new FolderStore(folder), "main")).past(test.series)).rejects.toThrow(
    /format 2.*upgrade/,
  );
});

it("takes a missing folder for an empty history, but not a dangling link or a file", async () => {
  const folder = scratch();
  const open = (name) => History.open(new FolderStore(join(folder, name)), "main");
  symlinkSync(join(folder, "unmounted"), join(folder, "link"));
  writeFileSync(join(folder, "file"), "");
  expect((await open("new")).keys).toEqual([]);
  for (const name of ["link", "link/history", "file"]) await expect(open(name)).rejects.toThrow("cannot be read");
});
