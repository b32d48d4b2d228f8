import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Location } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { readTextFile } from "../support/text-file.ts";

export interface ListEntry {
  /** An ID, a glob or `tag:NAME`. */
  pattern: string;
  excludes: boolean;
  /** The reason, if the line ends in SKIP. */
  skip?: string;
  /** From `TIMEOUT (minutes)`. */
  timeLimitSeconds?: number;
  location: Location;
}

const TIMEOUT = /,?\s+TIMEOUT\s*\(\s*([1-9]\d*)\s*\)/i;

/** As given, else under `testlists/`. */
export function findTestList(name: string, cwd: string, root: string): string {
  const folder = join(root, "testlists");
  const found = [resolve(cwd, name), resolve(root, name), join(folder, name)].find((path) => existsSync(path));
  if (found) return found;
  const others = existsSync(folder) ? readdirSync(folder) : [];
  throw new InputError(
    `the test list ${name} was found neither as given nor under ${folder}.${didYouMean(name, others)}`,
  );
}

export function readTestList(file: string): ListEntry[] {
  const entries = parseTestList(readTextFile(file), file);
  if (!entries.some((entry) => !entry.excludes)) throw new InputError(`the test list ${file} names no test to run`);
  return entries;
}

export function parseTestList(text: string, file: string): ListEntry[] {
  return text.split("\n").flatMap((raw, index): ListEntry[] => {
    // Pasted text brings invisible characters along.
    const line = raw.replace(/[\u200b\ufeff]/g, "").trim();
    if (line === "" || line.startsWith("#")) return [];
    // A reason may hold a #, so SKIP is taken off before any comment.
    const skipped = line.match(/^([^#]*?)\s+SKIP(?:\s*\((.*?)\))?(?:\s+TIMEOUT\s*\(\d+\))?(?:\s+#.*)?$/i);
    const timeout = TIMEOUT.exec(skipped?.[1] ?? line.replace(/\s+#.*$/, ""))?.[1];
    // A line of pytest's may come from a list in YAML. Every job is isolated anyway.
    const entry = (skipped?.[1] ?? line.replace(/\s+#.*$/, ""))
      .replace(TIMEOUT, "")
      .replace(/^-\s+(?=.*::)|(?<=\]),?\s+ISOLATION$/g, "");
    return [
      {
        pattern: entry.replace(/^!\s*/, "").replace(/^"(.*)"$/, "$1"),
        excludes: entry.startsWith("!"),
        ...(skipped && { skip: skipped[2]?.trim() || "no reason given" }),
        ...(timeout && { timeLimitSeconds: Number(timeout) * 60 }),
        location: { file, line: index + 1, column: 1 },
      },
    ];
  });
}
