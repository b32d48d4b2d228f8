import { appendFileSync, statSync } from "node:fs";
import { writeFailure } from "../support/errors.ts";
import { markdownOf, STEP_SUMMARY_BYTES } from "./markdown.ts";
import type { RunResults } from "./results.ts";

const LEAST_USEFUL_BYTES = 500;

/** On GitHub Actions, adds the summary to the step's. It takes half of the room that is left, and never throws. */
export function appendStepSummary(results: RunResults, env: NodeJS.ProcessEnv, warn: (message: string) => void): void {
  const path = env.GITHUB_STEP_SUMMARY;
  if (!path) return;
  try {
    const used = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const room = Math.floor((STEP_SUMMARY_BYTES - used) / 2);
    if (room < LEAST_USEFUL_BYTES)
      warn("this step's summary is at GitHub's limit of 1 MiB, so summary.md is not added");
    else appendFileSync(path, `${used > 0 ? "\n" : ""}${markdownOf(results, room)}\n`);
  } catch (error) {
    warn(writeFailure(`the step's summary in ${path}`, error));
  }
}
