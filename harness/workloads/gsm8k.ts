import type { Workload } from "../model/workload.ts";
import { type Draft, inOutput } from "./draft.ts";
import { flagWords } from "./flags.ts";
import { planSglangEvaluation } from "./sglang.ts";

const TEST_SET = {
  url: "https://raw.githubusercontent.com/openai/grade-school-math/master/grade_school_math/data/test.jsonl",
  questions: 1319,
};

export function planGsm8k(evaluation: Workload<"gsm8k">, draft: Draft): void {
  if (draft.context.backend === "sglang" && evaluation.client === "auto") planSglangEvaluation(evaluation, draft);
  else planBuiltInEvaluation(evaluation, draft, "gsm8k");
}

export function planBuiltInEvaluation(evaluation: Workload<"gsm8k">, draft: Draft, task: string): void {
  const { dataset_path, num_examples, repeat } = evaluation;
  const generate = dataset_path === undefined && draft.context.backend === "simulator";
  const downloads = dataset_path === undefined && !generate;
  const requests = downloads ? Math.min(num_examples, TEST_SET.questions) : num_examples;
  if (requests < num_examples) draft.warn("num_examples", `GSM8K's test set has only ${requests} questions`);
  if (generate) draft.note("Accuracy is scored on generated arithmetic, which the simulator computes.");
  else draft.note("The built-in evaluator scores gsm8k.");
  if (downloads) draft.note("GSM8K is downloaded in the job; dataset_path names a local copy.");

  for (let run = 1; run <= repeat; run++) {
    const file = `${draft.folder}/run${run}.json`;
    const flags = flagWords({
      "base-url": draft.url,
      model: draft.context.servedName,
      task,
      generate,
      data: downloads ? TEST_SET.url : dataset_path,
      "num-examples": requests,
      "num-shots": evaluation.num_shots,
      "max-tokens": evaluation.max_tokens,
      concurrency: evaluation.num_threads,
      temperature: evaluation.temperature,
      "top-p": evaluation.top_p,
      "top-k": evaluation.top_k,
      output: inOutput(file),
    });
    const step = draft.agent(`run${run}`, "evaluator", flags);
    draft.expect({ label: repeat > 1 ? `${task}, run ${run}` : task, step, files: [file], point: { task }, requests });
  }
}
