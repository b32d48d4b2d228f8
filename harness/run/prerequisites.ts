import type { Cause, Verdict } from "../model/verdict.ts";
import { isUnfinished } from "./next-step.ts";

/** A test that missed a limit has still done its work, and hiding the next one's figures would hide the explanation. */
const LETS_OTHERS_RUN: Verdict["status"][] = ["passed", "regressed", "waived", "rehearsed"];

/** Why a test is not submitted, given the verdicts of the tests that it needs. */
export function unmetNeed(verdicts: Verdict[]): Cause | undefined {
  const broken = verdicts.filter(({ status }) => !LETS_OTHERS_RUN.includes(status));
  if (broken.length === 0) return undefined;
  const message = `not submitted, since it needs ${broken.map(({ id, status }) => `${id} (${status})`).join(", ")}`;
  // If a resumed run takes all of those up again, it must take this one up too.
  const isOpen = broken.every(({ cause, attempts }) => isUnfinished(cause, attempts.length > 0));
  return isOpen
    ? { class: "prerequisite_unfinished", message, hint: "--resume continues both." }
    : { class: "prerequisite", message, hint: "Mend that first; disagg rerun then runs both, in order." };
}
