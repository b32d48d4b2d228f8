import type { SchedulerName } from "../model/case.ts";
import { type Attempt, isGreen, type Verdict } from "../model/verdict.ts";
import type { RunHeader, RunState } from "../store/run-state.ts";

/** `results.json`. */
export interface RunResults {
  format: 1;
  run: {
    id: string;
    scheduler: SchedulerName;
    /** No figure in it was measured on a real engine. Each test says so for itself too. */
    simulated: boolean;
    /** Started with `--simulate`. */
    rehearsal: boolean;
    cluster?: string;
    startedAt: string;
    endedAt: string;
    images: string[];
    edits: string[];
    labels: Record<string, string>;
    track: string;
    replayOf?: string;
    shard?: RunHeader["shard"];
    /** It was read from the journal of a run that had not ended. */
    unfinished?: true;
    /** In merged results: the runs that they come from. */
    parts?: RunResults["run"][];
    gpuHours: number;
    /** Nodes blamed for more than one job's fault, with the count. */
    flakyNodes: Record<string, number>;
    /** Jobs whose end could not be confirmed. */
    leftBehind: { test: string; name: string; jobId: string | null }[];
    /** How many tests entered the history, and why the record is not there if it should be. */
    history?: { location: string; recorded: number; unsent?: string };
    /** Where the run's report was uploaded, and what is still to be sent. */
    upload?: { url?: string; unsent?: string };
    /** Why the reports are not on disk. */
    unsaved?: string;
  };
  tests: Verdict[];
}

export function resultsOf(state: RunState, tests: Verdict[], cluster: string | undefined, now: Date): RunResults {
  const { id, scheduler, simulate, startedAt, images, edits, labels, track, replayOf, shard } = state.header;
  const measured = tests.filter((test) => test.attempts.length > 0);
  return {
    format: 1,
    run: {
      id,
      scheduler,
      simulated: simulate || (measured.length > 0 && measured.every((test) => test.simulated)),
      rehearsal: simulate,
      cluster,
      startedAt,
      endedAt: now.toISOString(),
      images,
      edits,
      labels,
      track,
      replayOf,
      shard,
      gpuHours: tests.reduce((sum, test) => sum + test.gpuHours, 0),
      flakyNodes: flakyNodes(tests.flatMap((test) => test.attempts)),
      leftBehind: state.openJobs().map((job) => ({ test: job.key, name: job.name, jobId: job.jobId ?? null })),
    },
    tests,
  };
}

export function isAllWell({ run, tests }: RunResults): boolean {
  const isWhole = !run.unsaved && !run.unfinished && missingShards(run).length === 0;
  return isWhole && tests.length > 0 && tests.every((test) => isGreen(test.status)) && run.leftBehind.length === 0;
}

/** For merged results, a sentence for each shard that is not among them. A killed run may not know its cluster. */
export function missingShards({ parts = [] }: RunResults["run"]): string[] {
  const sentences = parts.flatMap(({ shard, cluster }) => {
    if (!shard) return [];
    const siblings = parts.filter(
      (part) => part.shard?.count === shard.count && (!cluster || (part.cluster ?? cluster) === cluster),
    );
    return Array.from({ length: shard.count }, (_, index) => index + 1)
      .filter((index) => !siblings.some((part) => part.shard?.index === index))
      .map((index) => `Shard ${index} of ${shard.count}${cluster ? ` on ${cluster}` : ""} is missing, with its tests.`);
  });
  return [...new Set(sentences)];
}

export function flakyNodes(attempts: Pick<Attempt, "suspectNodes">[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const node of attempts.flatMap((attempt) => attempt.suspectNodes ?? [])) {
    counts.set(node, (counts.get(node) ?? 0) + 1);
  }
  return Object.fromEntries([...counts].filter(([, count]) => count > 1).sort((a, b) => b[1] - a[1]));
}
