// What the reports say of a run as a whole.
import { isHandWritten } from "../model/hand-written.ts";
import { isGreen, STATUSES, type Status, type Verdict } from "../model/verdict.ts";
import { formatDuration } from "../support/duration.ts";
import { plural } from "../support/plural.ts";
import { shellQuote } from "../support/shell.ts";
import { hours, utcTime } from "./format.ts";
import { missingShards, type RunResults } from "./results.ts";
import { describeWaiver, nameOf } from "./test-news.ts";

/** The statuses that occur, worst first. */
export function countsOf(tests: Verdict[]): { status: Status; count: number }[] {
  const counts = STATUSES.map((status) => ({ status, count: tests.filter((test) => test.status === status).length }));
  return counts.filter(({ count }) => count > 0);
}

/** `2 of 40 tests regressed, 1 failed`. */
export function titleOf({ run, tests }: RunResults): string {
  if (tests.length === 0) return "No test ran";
  const counts = countsOf(tests);
  const red = counts.filter(({ status }) => !isGreen(status));
  const listed = (red.length > 0 ? red : counts.toReversed())
    .map(({ status, count }, index) => {
      const words = status === "infra" ? "hit a cluster fault" : status;
      return index === 0 ? `${count} of ${plural(tests.length, "test")} ${words}` : `${count} ${words}`;
    })
    .join(", ");
  const gap = missingShards(run).length > 0 ? ", but shards are missing" : run.unfinished ? ", unfinished" : "";
  return listed + gap;
}

/** The counts and the cost, a sentence each. */
export function totalLines({ run, tests }: RunResults): string[] {
  const counts = countsOf(tests).map(({ status, count }) => `${count} ${status}`);
  const unlimited = tests.filter(hasNoLimit).length;
  const flaky = Object.entries(run.flakyNodes).map(([node, count]) => `${node} (${count} times)`);
  return [
    `${plural(tests.length, "test")}: ${counts.join(", ") || "none"}. ${hours(run.gpuHours)} GPU-hours.`,
    unlimited > 0 && `${unlimited} passed with no limit to meet.`,
    flaky.length > 0 && `Nodes that failed repeatedly: ${flaky.join(", ")}.`,
  ].flatMap((line) => line || []);
}

/** What ran, where and when, as labels and values. */
export function factsOf({ run }: RunResults): [string, string][] {
  const parts = run.parts ?? [run];
  const clusters = new Set(parts.map(({ cluster, scheduler }) => cluster ?? scheduler));
  const facts: [string, string | undefined][] = [
    [run.parts ? "Runs" : "Run", parts.map(({ id }) => id).join(", ")],
    ["Shard", run.shard && `${run.shard.index} of ${run.shard.count}`],
    ["Cluster", [...clusters].join(", ")],
    ["Started", utcTime(run.startedAt)],
    ["Took", formatDuration(Math.max(0, Date.parse(run.endedAt) - Date.parse(run.startedAt)) / 1000)],
    ["Image", run.images.join(", ")],
    ["Edits", run.edits.join(", ")],
    ["Replay of", run.replayOf],
    ["Track", run.track === "main" ? undefined : run.track],
    ...Object.entries(run.labels),
  ];
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}

export function simulationNoticeOf({ run, tests }: RunResults): string | undefined {
  if (run.simulated) return "All figures are simulated: none was measured on a GPU.";
  const count = tests.filter((test) => test.simulated && test.attempts.length > 0).length;
  return count > 0 ? `The figures of ${plural(count, "test")} are simulated, and marked so.` : undefined;
}

export interface Alert {
  text: string;
  command?: string;
}

/** What needs attention besides the tests' own statuses. */
export function alertsOf({ run, tests }: RunResults): Alert[] {
  const ofRuns = (run.parts ?? [run]).flatMap(({ id, leftBehind, unfinished, history, upload }) => [
    leftBehind.length > 0 && {
      text: `Jobs that may still be live: ${leftBehind.map((job) => job.jobId ?? job.name).join(", ")}. Cancel them:`,
      command: `npx disagg cleanup --run ${shellQuote(id)}`,
    },
    unfinished && {
      text: `Run ${id} had not ended when this was made from its journal. If it was killed, continue it:`,
      command: `DISAGG=1 DISAGG_RESUME=${shellQuote(id)} npx vitest`,
    },
    history?.unsent && { text: history.unsent },
    upload?.unsent && { text: upload.unsent },
  ]);
  const ofTests = tests.map((test) => {
    return (
      test.waiver?.expired && { text: `The waiver of ${nameOf(test)} has expired: ${describeWaiver(test.waiver)}` }
    );
  });
  return [...missingShards(run).map((text) => ({ text })), ...ofRuns, ...ofTests].flatMap((alert) => alert || []);
}

/** Tests that passed only in that they ran to their end. */
export function hasNoLimit({ id, status, checks }: Verdict): boolean {
  return status === "passed" && !isHandWritten(id) && checks.every((check) => check.source === "integrity");
}
