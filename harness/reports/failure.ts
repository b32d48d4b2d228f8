import { relative } from "node:path";
import type { Verdict } from "../model/verdict.ts";
import { shellQuote } from "../support/shell.ts";
import { lastGoodLines } from "./history.ts";
import type { RunResults } from "./results.ts";

type RunFacts = Pick<RunResults["run"], "id" | "scheduler" | "rehearsal">;

/** Why a test is red, where to look, and what to type next. It follows the status. */
export function describeFailure(verdict: Verdict, run: RunFacts): string {
  const { status, cause, checks, attempts } = verdict;
  const missed = checks.filter((check) => !check.ok && check.source !== "integrity");
  const reasons =
    missed.length > 0 && (status === "regressed" || cause?.class === "incomplete")
      ? missed.map(({ message, location }) =>
          location ? `${message} (${shown(location.file)}:${location.line})` : message,
        )
      : (cause?.message ?? "").split("\n");
  const kind = [status !== "regressed" && cause?.class, verdict.simulated && attempts.length > 0 && "simulated"];
  const label = kind.some(Boolean) ? `(${kind.filter(Boolean).join(", ")}) ` : "";
  const lines = reasons.map((reason, index) => (index === 0 ? `${label}${reason}` : `  ${reason}`));

  lines.push(...lastGoodLines(verdict));
  const { evidence, hint } = cause ?? {};
  if (evidence) lines.push(`Evidence: ${shown(evidence.file)}:${evidence.line}: ${evidence.text}`);
  if (hint) lines.push(`Hint: ${hint}`);
  lines.push(...verdict.notes.map((note) => `Note: ${note}`));
  for (const { jobId, state, dir, cause: fault } of attempts) {
    lines.push(
      `Job ${jobId ?? "unknown"}: ${state}${fault && attempts.length > 1 ? `, ${fault.class}` : ""}, in ${shown(dir)}`,
    );
  }
  if (status !== "invalid") lines.push(`Rerun as it ran: npx disagg rerun ${shellQuote(verdict.id)} --run ${run.id}`);
  lines.push(`Run today's files: ${todaysCommand(verdict.id, run)}`);
  if (verdict.history?.lastGood) {
    const id = shellQuote(verdict.id);
    lines.push(`Find the cause: npx disagg bisect ${id} --key model.container --over IMAGES.txt`);
    if (verdict.history.isRecorded)
      lines.push(`If it is intended: npx disagg baseline accept ${id} --run ${run.id} --reason TEXT`);
  }
  return lines.join("\n");
}

function todaysCommand(id: string, { scheduler, rehearsal }: RunFacts): string {
  const pattern = `^${id.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
  const isDefault = scheduler === (rehearsal ? "local" : "slurm");
  const flags = [...(isDefault ? [] : ["--scheduler", scheduler]), ...(rehearsal ? ["--simulate"] : [])];
  return ["DISAGG=1 npx vitest", ...flags, "-t", shellQuote(pattern)].join(" ");
}

/** Short where it lies under the working folder. */
export function shown(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") || near === "" ? path : near;
}
