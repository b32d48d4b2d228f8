import type { Result } from "../../metrics/result.ts";
import { IncompleteResultError } from "../errors.ts";
import type { Found, JsonFormat, JsonObject, TextFormat } from "../format.ts";
import { dig, isObject, measured, numberOf } from "../values.ts";

/** A benchmark's accuracy is the first of these percentages that it reports. */
const SCORES = [
  "symbolic_correct",
  "judge_correct",
  "issues_resolved",
  "accuracy",
  "correct",
  "passing_base_tests",
  "prompt_strict_accuracy",
  "lean4_correct",
  "problem_accuracy",
];

interface Entry {
  task: string;
  mode: string;
  values: JsonObject;
}

/** `metrics.json`: benchmark, then way of aggregating, then values. */
export const nemoSkillsJson: JsonFormat = {
  signature: /"(?:greedy|(?:pass|majority)@[^"]+)"\s*:\s*\{/,
  read(file) {
    const entries = Object.entries(file).flatMap(([task, modes]) =>
      Object.entries(isObject(modes) ? modes : {}).flatMap(([mode, values]) =>
        isObject(values) && ("num_entries" in values || "num_prompts" in values) && /^greedy$|@/.test(mode)
          ? { task, mode, values }
          : [],
      ),
    );
    return entries.length > 0 ? foundIn(entries, "nemo-skills") : undefined;
  },
};

/** What `ns summarize_results` prints. */
export const nemoSkillsTable: TextFormat = {
  kind: "text",
  cue: /evaluation_mode *\||---- \S+ ----/,
  reader() {
    const entries: Entry[] = [];
    let task: string | undefined;
    let columns: string[] | undefined;
    return {
      read({ text }) {
        task = /^-{3,} (\S+) -{3,}$/.exec(text)?.[1] ?? task;
        const [mode = "", ...cells] = text.split("|").map((cell) => cell.trim());
        if (mode === "evaluation_mode") columns = cells;
        else if (cells.length === 0) columns = undefined;
        else if (columns && task) {
          const isCut = cells.length < columns.length;
          if (isCut) throw new IncompleteResultError(`a row of NeMo Skills' table is cut short: ${text}`);
          const values = Object.fromEntries(columns.map((name, at) => [name, cells[at]?.replace(/%.*/, "")]));
          entries.push({ task, mode, values });
        }
      },
      end: () => (entries.length > 0 ? [foundIn(entries, "nemo-skills-table")] : []),
    };
  },
};

function foundIn(entries: Entry[], format: string): Found {
  const results = entries.flatMap(({ task, mode, values }): Result[] => {
    const key = SCORES.find((name) => name in values);
    if (!key) return [];
    const percent = numberOf(dig(values, key, "avg") ?? values[key]);
    if (percent === undefined) throw new IncompleteResultError(`${task} at ${mode} lacks a number for ${key}`);
    const metrics = measured({
      accuracy: percent / 100,
      accuracy_stderr: dig(values, `${key}_statistics`, "std_err_across_runs"),
      samples: values.num_entries ?? values.num_prompts,
    });
    return [{ point: { task, filter: mode }, metrics }];
  });
  if (results.length > 0) return { format, results };
  throw new IncompleteResultError(`NeMo Skills' result lacks a score (one of ${SCORES.join(", ")})`);
}
