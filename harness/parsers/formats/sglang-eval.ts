import { basename } from "node:path";
import type { Point, Result } from "../../metrics/result.ts";
import type { JsonFormat, TextFormat } from "../format.ts";
import { demand, measured } from "../values.ts";

/** Files are named `<task>_<model>`, and either part may hold an underscore. */
const TASK = /^(mmlu_pro|mmmu_pro|mgsm_en|longbench_v2|mmlu|mmmu|mgsm|math|gpqa|gsm8k|humaneval|aime\d*|drop)[_.]/;

export const sglangEvalJson: JsonFormat = {
  signature: /"\w+:std"\s*:/,
  read(file, path) {
    if (!("score:std" in file)) return undefined;
    return { format: "sglang-eval", results: [resultOf(file.mean_score ?? file.score, path)] };
  },
};

/** Releases print these in different orders, so a run ends where a field comes again. */
const FIELDS = {
  mean: /^Repeat: \d+, mean: (\S+)$/,
  score: /^(?:Score|Average accuracy): (\S+)$/,
  latency: /^Total latency: (\S+)/,
  file: /^Writing results to (.+)$/,
  accuracy: /^Accuracy: (\S+)$/,
  invalid: /^Invalid: (\S+)$/,
};
type Run = Partial<Record<keyof typeof FIELDS, string>>;

/** What `run_eval` and the few-shot scripts print. */
export const sglangEvalConsole: TextFormat = {
  kind: "text",
  cue: /Repeat: \d|Score: |[Aa]ccuracy: |Total latency: |Writing results to /,
  reader() {
    const results: Result[] = [];
    let run: Run = {};
    const finish = (): void => {
      // Many programs print a score: it takes a second line to know this one. With repeats, `Score` is only the last.
      const score = run.mean ?? (run.latency || run.file ? run.score : undefined);
      if (score) results.push(resultOf(score, run.file));
      if (run.accuracy && run.invalid) results.push(resultOf(run.accuracy, undefined));
      run = {};
    };
    return {
      read({ text }) {
        for (const field of Object.keys(FIELDS) as (keyof Run)[]) {
          const value = FIELDS[field].exec(text)?.[1];
          if (value === undefined) continue;
          if (field in run || field === "mean") finish();
          run[field] = value;
        }
      },
      end() {
        finish();
        return results.length > 0 ? [{ format: "sglang-eval", results }] : [];
      },
    };
  },
};

function resultOf(score: unknown, file: string | undefined): Result {
  const task = TASK.exec(basename(file ?? ""))?.[1];
  const point: Point = task ? { task } : {};
  const metrics = measured({ accuracy: score });
  demand("SGLang's evaluation", metrics, { accuracy: "its score" });
  return { point, metrics };
}
