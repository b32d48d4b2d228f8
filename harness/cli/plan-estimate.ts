import { hours } from "../reports/format.ts";
import { type Estimate, estimateOf } from "../run/estimate.ts";
import { History } from "../store/history.ts";
import { historyStoreOf } from "../suite/history-store.ts";
import type { PlannedTest } from "../suite/planned.ts";
import type { Project } from "../suite/project.ts";
import type { SelectedTest } from "../suite/select.ts";
import { formatDuration } from "../support/duration.ts";
import { InputError } from "../support/errors.ts";
import { plural } from "../support/plural.ts";
import { tableLines } from "../support/table.ts";
import { warn } from "./command.ts";

const SOURCES = { history: "history", time_limit: "time limit", none: "a guess: it has no time limit" };

export interface ListEstimate extends Estimate {
  /** A history in S3 that was not asked for. */
  unreadHistory?: string;
}

/** A dry run uses the network only if it is told to, and a history that cannot be read does not fail it. */
export async function estimateList(
  tests: PlannedTest<SelectedTest>[],
  project: Project,
  mayFetch: boolean,
): Promise<ListEstimate> {
  const store = historyStoreOf(project, warn);
  if (store.location.startsWith("s3://") && !mayFetch) {
    return { ...(await estimateOf(tests, project, undefined)), unreadHistory: store.location };
  }
  try {
    return await estimateOf(tests, project, await History.open(store, project.settings.track));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    warn(`${error.message}. The estimate goes by time limits.`);
    return estimateOf(tests, project, undefined);
  }
}

export function estimateLines(estimate: ListEstimate, { settings }: Project, now: Date): string[] {
  const { jobs, gpuHours, seconds, tooWide, unreadHistory } = estimate;
  const refused = tooWide.map((id) => `${id} needs more nodes than max_nodes allows: a run would call it invalid.`);
  if (jobs.length === 0) return refused;
  const rows = jobs.map((job) => [
    `+${formatDuration(job.startsAfter)}`,
    job.id,
    String(job.nodes || ""),
    formatDuration(job.seconds),
    job.gpuHours > 0 ? hours(job.gpuHours) : "",
    SOURCES[job.source],
  ]);
  const limits = [
    settings.batch_size > 0 && `${settings.batch_size} in flight`,
    settings.max_nodes > 0 && `at most ${plural(settings.max_nodes, "node")}`,
  ].filter(Boolean);
  const end = new Date(now.getTime() + seconds * 1000).toLocaleString("en-GB", {
    weekday: "short",
    hour: "2-digit",
    minute: "2-digit",
  });
  const byLimit = jobs.filter(({ source }) => source === "time_limit").length;
  return [
    ...tableLines([["Starts", "Test", "Nodes", "Takes", "GPU-h", "Going by"], ...rows]),
    "",
    `Estimate: ${[plural(jobs.length, "job"), ...limits].join(", ")}: ${hours(gpuHours)} GPU-hours in ${formatDuration(seconds)}.`,
    `Started now, it would end on ${end}, without queueing, retries or confirmations.`,
    ...(byLimit > 0 ? [`For ${byLimit} of ${jobs.length} that is the time limit, so expect less.`] : []),
    ...(unreadHistory ? [`Add --fetch-history to take durations from ${unreadHistory}.`] : []),
    ...refused,
  ];
}
