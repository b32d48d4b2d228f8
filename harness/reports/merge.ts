import { createHash } from "node:crypto";
import { flakyNodes, type RunResults } from "./results.ts";
import { runOf } from "./test-news.ts";

/** Shards, or several clusters' runs, as one. A run that is given twice counts once; no verdict replaces another. */
export function mergeResults(all: RunResults[]): RunResults {
  const byId = new Map(all.flatMap(partsOf).map((each) => [each.run.id, each]));
  const runs = [...byId.values()].sort((a, b) => (a.run.id < b.run.id ? -1 : 1));
  const [first] = runs;
  if (!first) throw new Error("there is nothing to merge");

  const parts = runs.map(({ run }) => run);
  const tests = runs.flatMap(({ run, tests }) => tests.map((test) => ({ ...test, run: run.id })));
  const measured = tests.filter((test) => test.attempts.length > 0);
  const distinct = (values: string[]): string[] => [...new Set(values)].sort();
  const clusters = distinct(parts.flatMap(({ cluster }) => cluster ?? []));
  const labelNames = distinct(parts.flatMap(({ labels }) => Object.keys(labels)));
  const digest = createHash("sha256").update(parts.map(({ id }) => id).join());
  // Clusters name their nodes alike.
  const faults = tests.flatMap((test) => {
    const prefix = clusters.length > 1 ? `${byId.get(test.run)?.run.cluster}/` : "";
    return test.attempts.map(({ suspectNodes }) => ({ suspectNodes: suspectNodes?.map((node) => prefix + node) }));
  });
  return {
    format: 1,
    run: {
      id: `merged-${first.run.id.slice(0, 15)}-${digest.digest("hex").slice(0, 6)}`,
      scheduler: first.run.scheduler,
      simulated: measured.length > 0 && measured.every((test) => test.simulated),
      rehearsal: parts.every(({ rehearsal }) => rehearsal),
      cluster: clusters.length === 1 ? clusters[0] : undefined,
      startedAt: distinct(parts.map(({ startedAt }) => startedAt))[0] ?? "",
      endedAt: distinct(parts.map(({ endedAt }) => endedAt)).at(-1) ?? "",
      images: distinct(parts.flatMap(({ images }) => images)),
      edits: distinct(parts.flatMap(({ edits }) => edits)),
      labels: Object.fromEntries(
        labelNames.map((name) => [name, distinct(parts.flatMap(({ labels }) => labels[name] ?? [])).join(", ")]),
      ),
      track: distinct(parts.map(({ track }) => track)).join(", "),
      ...(parts.some(({ unfinished }) => unfinished) && { unfinished: true }),
      gpuHours: parts.reduce((sum, { gpuHours }) => sum + gpuHours, 0),
      flakyNodes: flakyNodes(faults),
      leftBehind: parts.flatMap(({ leftBehind }) => leftBehind),
      parts,
    },
    tests,
  };
}

/** Merged results as the runs that they were made from. */
export function partsOf(results: RunResults): RunResults[] {
  const { format, run, tests } = results;
  const own = (part: RunResults["run"]) => tests.filter((test) => runOf(test, run) === part);
  return run.parts?.map((part) => ({ format, run: part, tests: own(part) })) ?? [results];
}
