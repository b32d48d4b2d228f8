import { mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isAbandoned, takeOwnership } from "../../harness/store/owner.ts";

test.skipIf(process.platform !== "linux")("a run belongs to its process, not to its heartbeat or its pid", () => {
  const folder = mkdtempSync(join(tmpdir(), "disagg-owner-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "owner.json");
  const ownership = takeOwnership(folder);
  const owner = JSON.parse(readFileSync(file, "utf8"));

  const anHourAgo = new Date(Date.now() - 3_600_000);
  utimesSync(file, anHourAgo, anHourAgo);
  expect(() => takeOwnership(folder)).toThrow("is still going");

  ownership.release(false);
  expect(isAbandoned(folder)).toBe(true);

  writeFileSync(file, JSON.stringify({ ...owner, birth: "before a reboot" }));
  expect(isAbandoned(folder)).toBe(true);
});
