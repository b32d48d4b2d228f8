import { existsSync, readdirSync } from "node:fs";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { LaunchPlan } from "../../model/plan.ts";
import { refsIn } from "../../model/text.ts";
import { codeOf } from "../../support/errors.ts";
import type { JobRequest } from "../scheduler.ts";

/** Inside a job's folder: the agents, and the script's record of what happened. */
export const STATE_FOLDER = ".disagg";
export const SCRIPT_NAME = "job.sh";
export const JOB_LOG = "job.log";

// Sources and their build lie at the same depth, so this holds for both.
export const AGENTS = new URL("../../../dist/agents/", import.meta.url);

export function agentFiles(plan: LaunchPlan): string[] {
  return [...new Set(refsIn(plan).flatMap((ref) => (ref.ref === "agent" ? `${ref.name}.mjs` : [])))];
}

export async function writeJobFolder(job: JobRequest, script: string): Promise<string> {
  await mkdir(join(job.dir, STATE_FOLDER), { recursive: true });
  for (const agent of agentFiles(job.plan)) await copyFile(new URL(agent, AGENTS), join(job.dir, STATE_FOLDER, agent));
  const path = join(job.dir, SCRIPT_NAME);
  await writeFile(path, script, { mode: 0o755 });
  return path;
}

/** By listing its folder, which makes NFS ask the server. A name that was once missing would stay so in its cache. */
export function hasEndMarker(dir: string): boolean {
  try {
    return readdirSync(join(dir, STATE_FOLDER)).includes("exit");
  } catch {
    return false;
  }
}

/** Takes the folder so that no job can start in it. False if one already has. */
export async function revokeFolder(dir: string): Promise<boolean> {
  const claim = join(dir, STATE_FOLDER, "claim");
  await mkdir(join(dir, STATE_FOLDER), { recursive: true });
  try {
    await mkdir(claim);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
    if (existsSync(join(claim, "job"))) return false;
  }
  await writeFile(join(claim, "revoked"), "");
  return true;
}

/** What the script wrote about itself. Times are epoch milliseconds. */
export interface JobRecord {
  jobId?: string;
  exitCode?: number;
  startedAt?: number;
  benchmarkAt?: number;
  endedAt?: number;
  nodes: string[];
  /** Nodes that no longer answered when the job failed. */
  silentNodes: string[];
  /** The last phase begun. */
  phase?: string;
  phases: { stage: string; name: string; at: number }[];
  steps: Record<string, { log: string; startedAt: number; endedAt?: number; exitCode?: number }>;
  failure?: { kind: string; log: string; message: string };
  /** The files that the job saw as it ended, with their sizes. */
  listing: Record<string, number>;
}

export async function readJobRecord(dir: string): Promise<JobRecord> {
  const read = (name: string): Promise<string> => readFile(join(dir, STATE_FOLDER, name), "utf8").catch(() => "");
  // The marker is written last, so it is read first.
  const exit = await read("exit");
  const record: JobRecord = { nodes: [], silentNodes: [], phases: [], steps: {}, listing: {} };
  if (/^\d+\n$/.test(exit)) record.exitCode = Number(exit);
  for (const line of (await read("events")).split("\n").slice(0, -1)) addEvent(record, line);

  const [kind, log = "", ...message] = (await read("failure")).trimEnd().split("\t");
  if (kind) record.failure = { kind, log, message: message.join(" ") };
  for (const [, size, path = ""] of (await read("listing")).matchAll(/^(\d+)\t\.\/(.+)$/gm)) {
    record.listing[path] = Number(size);
  }
  return record;
}

function addEvent(record: JobRecord, line: string): void {
  const [seconds, event, name = "", detail = ""] = line.split("\t");
  const at = Math.round(Number(seconds) * 1000);
  const step = record.steps[name];
  if (event === "phase") record.phases.push({ stage: name, name: detail, at });
  if (event === "phase" && name === "benchmark") record.benchmarkAt ??= at;
  if (event === "nodes") record.nodes = detail.split(" ");
  else if (event === "silent") record.silentNodes = detail.split(" ");
  else if (event === "phase") record.phase = detail;
  else if (event === "begin") Object.assign(record, { jobId: detail, startedAt: at });
  else if (event === "finish") record.endedAt = at;
  else if (event === "start") record.steps[name] = { log: detail, startedAt: at };
  else if (event === "end" && step) Object.assign(step, { endedAt: at, exitCode: Number(detail) });
}
