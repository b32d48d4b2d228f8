import type { Result } from "../../metrics/result.ts";
import { IncompleteResultError } from "../errors.ts";
import type { JsonFormat, TextFormat } from "../format.ts";
import { dig, isObject, measured, numberOf } from "../values.ts";

/** A task's accuracy is the first of these that it reports. */
const SCORES = [
  "exact_match",
  "acc",
  "acc_norm",
  "pass@1",
  "pass_at_1",
  "prompt_level_strict_acc",
  "math_verify",
  "em",
  "f1",
  "accuracy",
  "score",
];

interface Score {
  task: string;
  filter: string;
  metric: string;
  value: unknown;
  stderr: unknown;
  samples?: unknown;
}

export const lmEvalJson: JsonFormat = {
  signature: /"results"\s*:\s*\{\s*"[^"]*"\s*:\s*\{\s*"(?:alias|name|acc|exact_match|[^",]+,)/,
  read(file) {
    if (!isObject(file.results)) return undefined;
    const scores = Object.entries(file.results).flatMap(([task, values]): Score[] => {
      if (!isObject(values)) return [];
      const samples = dig(file, "n-samples", task, "effective") ?? values.sample_len;
      return Object.entries(values).map(([key, value]) => {
        const [metric = "", filter] = key.split(/,(.*)/);
        const stderr = values[filter ? `${metric}_stderr,${filter}` : `${metric}_stderr`];
        return { task, filter: filter ?? "none", metric, value, stderr, samples };
      });
    });
    const isLmEval = "versions" in file || "n-samples" in file || scores.some((score) => score.stderr !== undefined);
    if (!isLmEval && !scores.some((score) => score.filter !== "none" && SCORES.includes(score.metric)))
      return undefined;
    return { format: "lm-eval-json", results: resultsOf(scores) };
  },
};

export const lmEvalTable: TextFormat = {
  kind: "text",
  cue: /\| *(?:Tasks?|Groups) *\| *Version *\|/,
  reader() {
    const tables: Score[][] = [];
    let columns: string[] | undefined;
    let above: Score | undefined;
    return {
      read({ text }) {
        const cells = text.split("|").map((cell) => cell.trim());
        const start = cells.findIndex((cell, at) => /^(Tasks?|Groups)$/.test(cell) && cells[at + 1] === "Version");
        if (start > 0 && cells.includes("Value")) {
          columns = cells.map((cell, at) => (at === start ? "Task" : cell));
          above = undefined;
          // The table of groups repeats rows of the one before it, and so continues it.
          if (cells[start] !== "Groups" || tables.length === 0) tables.push([]);
        } else if (text === "") columns = above ? undefined : columns;
        else if (columns && cells.length > 1 && !/\|:?-{2}/.test(text)) {
          if (cells.length !== columns.length) {
            if (text.startsWith("|")) throw new IncompleteResultError(`a row of lm-eval's table is cut short: ${text}`);
            return;
          }
          const cell = (name: string): string | undefined => cells[columns?.indexOf(name) ?? -1] || undefined;
          above = {
            task: cell("Task")?.replace(/^-\s*/, "") ?? above?.task ?? "",
            filter: cell("Filter") ?? (cell("Task") ? undefined : above?.filter) ?? "none",
            metric: cell("Metric") ?? "",
            value: cell("Value"),
            stderr: cell("Stderr"),
          };
          tables.at(-1)?.push(above);
        }
      },
      end: () => tables.map((scores) => ({ format: "lm-eval-table", results: resultsOf(scores) })),
    };
  },
};

/** One result for each task and filter. */
function resultsOf(scores: Score[]): Result[] {
  const chosen = new Map<string, Score>();
  for (const score of scores.filter((each) => SCORES.includes(each.metric))) {
    const key = JSON.stringify([score.task, score.filter]);
    const rival = chosen.get(key);
    if (!rival || SCORES.indexOf(score.metric) < SCORES.indexOf(rival.metric)) chosen.set(key, score);
  }
  const results = [...chosen.values()].flatMap(({ task, filter, metric, value, stderr, samples }) => {
    const accuracy = numberOf(value);
    if (accuracy === undefined) throw new IncompleteResultError(`lm-eval's task ${task} lacks a number for ${metric}`);
    // A few tasks score out of 100, and nothing in the file says which.
    if (accuracy > 1) return [];
    const point = { task, filter: filter === "none" ? null : filter };
    return { point, metrics: measured({ accuracy, accuracy_stderr: stderr, samples }) };
  });
  if (results.length > 0) return results;
  throw new IncompleteResultError(`lm-eval's result lacks a score from 0 to 1 (one of ${SCORES.join(", ")})`);
}
