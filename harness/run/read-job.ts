import { existsSync } from "node:fs";
import { join } from "node:path";
import { glob } from "tinyglobby";
import type { Found } from "../gates/integrity.ts";
import { withDerived } from "../metrics/derive.ts";
import type { Result } from "../metrics/result.ts";
import { type LaunchPlan, stepsOf } from "../model/plan.ts";
import type { Cause, Excerpt } from "../model/verdict.ts";
import { readIdentity } from "../parsers/identity.ts";
import { meanPowerWatts } from "../parsers/power.ts";
import { JOB_LOG, type JobRecord, readJobRecord, SCRIPT_NAME } from "../schedulers/script/folder.ts";
import { type Rules, triage } from "../triage/index.ts";
import { lastWords } from "../triage/last-words.ts";
import { collect } from "./collect.ts";
import { readExcerpt } from "./excerpt.ts";

export const STORED_CONFIG = "config.yaml";

export interface ReadRequest {
  dir: string;
  plan: LaunchPlan;
  rules: Rules;
  hasFailed: boolean;
}

/** All that a job's folder has to say. */
export interface Reading {
  record: JobRecord;
  found: Found[];
  identity: Record<string, string>;
  /** What the logs blame, if the job failed or its results fall short. */
  logCause?: Cause;
  /** As in the log: its secrets are not hidden yet. */
  excerpt?: Excerpt;
}

export async function readJob({ dir, plan, rules, hasFailed }: ReadRequest): Promise<Reading> {
  const record = await readJobRecord(dir);
  const found: Found[] = [];
  const claimed = await Promise.all(plan.expects.map((each) => (each.search ? [] : filesOf(dir, each.files))));
  for (const expectation of plan.expects) {
    const others = new Set([
      ...ownFiles(plan, record, expectation.step).map((name) => join(dir, name)),
      ...claimed.flat(),
    ]);
    const { results, faults, clientLimit } = await collect(dir, expectation, others);
    const endedAt = record.steps[expectation.step]?.endedAt;
    const derived = results.map((result) => withDerived(result, plan.workerGpus));
    // With several results from one step, nothing says when each was measured.
    const [only, second] = derived;
    if (only && !second && endedAt !== undefined) await addEnergy(only, dir, plan, endedAt);
    found.push({ expectation, results: derived, faults, clientLimit });
  }

  const suspects = found.filter(({ results, faults }) => faults.length > 0 || results.some(hasLostRequests));
  const culprit = record.failure?.log ? [record.failure.log] : [];
  const logs = new Set([...culprit, ...watchedLogs(plan, record), JOB_LOG]);
  const logCause = hasFailed || suspects.length > 0 ? await triage(existing(dir, [...logs]), rules) : undefined;
  if (logCause && !logCause.evidence && culprit[0]) logCause.evidence = await lastWords(join(dir, culprit[0]));
  const clientLogs = hasFailed ? [] : suspects.flatMap(({ expectation }) => record.steps[expectation.step]?.log ?? []);
  const [telling] = logCause?.evidence ? [logCause.evidence.file] : existing(dir, [...culprit, ...clientLogs, JOB_LOG]);
  const excerpt = logCause && telling ? await readExcerpt(telling, logCause.evidence?.line) : undefined;
  return { record, found, identity: await readIdentity(dir), logCause, excerpt };
}

function filesOf(dir: string, globs: string[]): Promise<string[]> {
  return glob(globs, { cwd: dir, absolute: true, expandDirectories: false });
}

function existing(dir: string, names: string[]): string[] {
  return names.map((name) => join(dir, name)).filter((path) => existsSync(path));
}

/** What the harness and the job's other steps wrote, which a search for one step's results passes over. */
function ownFiles(plan: LaunchPlan, record: JobRecord, step: string): string[] {
  const ownLog = record.steps[step]?.log;
  const logs = Object.values(record.steps).flatMap(({ log }) => (log === ownLog ? [] : log));
  return [SCRIPT_NAME, JOB_LOG, STORED_CONFIG, ...plan.files.map((file) => file.name), ...logs];
}

/** An optional step's troubles are not why a job failed. */
function watchedLogs(plan: LaunchPlan, record: JobRecord): string[] {
  const ignored = new Set(stepsOf(plan).flatMap((step) => (step.fatal ? [] : step.name)));
  return Object.entries(record.steps).flatMap(([name, { log }]) => (ignored.has(name) ? [] : log));
}

function hasLostRequests({ metrics }: Result): boolean {
  return Boolean(metrics.error_rate) || metrics.completed === 0 || metrics.output_tokens === 0;
}

/** Clients prepare their prompts first, so the measurement is the end of their step. */
async function addEnergy({ metrics }: Result, dir: string, plan: LaunchPlan, stepEndedAt: number): Promise<void> {
  const { duration_s: duration, output_throughput: throughput } = metrics;
  if (!plan.powerSamples || !duration || !throughput) return;
  const end = stepEndedAt / 1000;
  const watts = await meanPowerWatts(dir, plan.powerSamples, end - duration, end);
  if (watts) metrics.tokens_per_joule = throughput / watts;
}
