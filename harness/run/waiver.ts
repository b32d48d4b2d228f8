import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Waiver } from "../model/case.ts";
import type { Location } from "../model/problem.ts";
import type { Verdict } from "../model/verdict.ts";
import type { SelectedTest } from "../suite/select.ts";
import { runCommand } from "../support/command.ts";

const DAY_MS = 86_400_000;

interface Candidate {
  waiver: Waiver;
  location: Partial<Location>;
  expired: boolean;
}

/** The test's waiver, from its list or its config; one that still applies is preferred. */
export async function waiverOf(test: SelectedTest, now: Date): Promise<Verdict["waiver"]> {
  const candidates = candidatesOf(test, now);
  const chosen = candidates.find(({ expired }) => !expired) ?? candidates[0];
  if (!chosen) return undefined;
  const since = chosen.waiver.since ? Date.parse(chosen.waiver.since) : await writtenAt(chosen.location);
  const ageDays = since === undefined ? undefined : Math.max(0, Math.floor((now.getTime() - since) / DAY_MS));
  return { ...chosen.waiver, ageDays, expired: chosen.expired };
}

export function isWaived(test: SelectedTest): boolean {
  return candidatesOf(test, new Date()).some(({ expired }) => !expired);
}

function candidatesOf(test: SelectedTest, now: Date): Candidate[] {
  const today = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const candidates: Omit<Candidate, "expired">[] = [];
  if (test.skip) {
    const { reason, location } = test.skip;
    const date = (word: string): string | undefined => reason.match(`\\b${word}:? (\\d{4}-\\d\\d-\\d\\d)`)?.[1];
    candidates.push({ waiver: { reason, since: date("since"), until: date("until") }, location });
  }
  if (test.case?.waiver) candidates.push({ waiver: test.case.waiver, location: test.case.locate("test.waive") });
  return candidates.map((each) => ({ ...each, expired: (each.waiver.until ?? today) < today }));
}

/** When the line was committed; outside git, when its file was last saved. */
async function writtenAt({ file, line }: Partial<Location>): Promise<number | undefined> {
  if (!file || !line) return undefined;
  const args = ["blame", "--porcelain", `-L${line},${line}`, "--", resolve(file)];
  const { stdout } = await runCommand("git", args, { cwd: dirname(file), timeoutSeconds: 10 });
  const seconds = stdout.match(/^author-time (\d+)$/m)?.[1];
  return seconds ? Number(seconds) * 1000 : statSync(file, { throwIfNoEntry: false })?.mtimeMs;
}
