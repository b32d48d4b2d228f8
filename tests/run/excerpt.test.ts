import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { excerptFor, readExcerpt } from "../../harness/run/excerpt.ts";
import { loadRules, triage } from "../../harness/triage/index.ts";

const folder = mkdtempSync(join(tmpdir(), "disagg-excerpt-"));
afterAll(() => rmSync(folder, { recursive: true }));

function log(name, lines) {
  writeFileSync(join(folder, name), lines.join("\n"));
  return join(folder, name);
}

test("is numbered as triage numbers its evidence, past progress bars and many blocks", async () => {
  const filler = Array.from({ length: 30_000 }, (_, index) => `10%\r90%\r\x1b[32mline ${index + 1}\x1b[0m\r`);
  const file = log("long.out", [...filler, "torch.OutOfMemoryError: CUDA out of memory", ...filler]);
  const cause = await triage([file], loadRules());
  const { firstLine, lines } = excerptFor(cause, await readExcerpt(file, cause.evidence.line), []);
  expect([firstLine, lines.length, lines[0], lines.at(-1)]).toEqual([29_981, 29, "line 29981", "line 8"]);
  expect(lines[cause.evidence.line - firstLine]).toBe(cause.evidence.text);
});

test("hides a secret that is cut by a line's limit, by colour or by the excerpt's edge", async () => {
  const key = "first-half-of-key\nsecond-half-of-key";
  const long = `${"x".repeat(290)}hf_0123456789abcdef${"x".repeat(1000)}`;
  const file = log("secret.out", [key, ...Array(18).fill(""), long, "hf_01234\x1b[1m56789abcdef"]);
  const { lines } = excerptFor({ class: "unknown" }, await readExcerpt(file), [key, "hf_0123456789abcdef"]);
  expect(lines.filter(Boolean)).toEqual(["[secret]", `${"x".repeat(290)}[secret]xx…`, "[secret]"]);
});

test("a missing or empty log has none", async () => {
  expect([await readExcerpt(join(folder, "absent")), await readExcerpt(log("empty", []))]).toEqual([
    undefined,
    undefined,
  ]);
});
