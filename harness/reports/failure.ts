import { relative } from "node:path";
import { isHandWritten } from "../model/hand-written.ts";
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
  lines.push(...nextCommands(verdict, run).map(({ label, command }) => `${label}: ${command}`));
  return lines.join("\n");
}

export interface NextCommand {
  label: string;
  command: string;
}

/** What to type next, the most useful first. */
export function nextCommands({ id, status, history }: Verdict, run: RunFacts): NextCommand[] {
  const word = shellQuote(id);
  const scheduler = run.scheduler === "slurm" ? "" : ` --scheduler ${run.scheduler}`;
  const commands = {
    "Rerun as it ran":
      status !== "invalid" && !isHandWritten(id) && `npx disagg rerun ${word} --run ${shellQuote(run.id)}`,
    "Run today's files": todaysCommand(id, run),
    "Find the cause":
      history?.lastGood &&
      `npx disagg bisect ${word} --run ${shellQuote(run.id)}${scheduler} --key model.container --over IMAGES.txt`,
    "If it is intended":
      history?.lastGood &&
      history.isRecorded &&
      `npx disagg baseline accept ${word} --run ${shellQuote(run.id)} --reason TEXT`,
  };
  return Object.entries(commands).flatMap(([label, command]) => (command ? { label, command } : []));
}

function todaysCommand(id: string, { scheduler, rehearsal }: RunFacts): string {
  const pattern = `^${id.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
  const isDefault = scheduler === (rehearsal ? "local" : "slurm");
  const flags = [...(isDefault ? [] : ["--scheduler", scheduler]), ...(rehearsal ? ["--simulate"] : [])];
  return [
    "DISAGG=1 npx vitest",
    ...(isHandWritten(id) ? [shellQuote(id), ...flags] : [...flags, "-t", shellQuote(pattern)]),
  ].join(" ");
}

/** Short where it lies under the working folder. */
export function shown(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") || near === "" ? path : near;
}
