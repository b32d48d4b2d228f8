import { toJson, toWord } from "../backends/serialize.ts";
import { isConfigMap } from "../model/config-value.ts";
import { joinText, type Text, text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { shellQuote } from "../support/shell.ts";
import { type Draft, inOutput } from "./draft.ts";
import { flagsFromConfig, flagWords } from "./flags.ts";
import { ensurePython, hasProgram } from "./python.ts";

const REQUEST_TIMEOUT_SECONDS = 3600;

export function planLmEval(evaluation: Workload<"lm-eval">, draft: Draft): void {
  const chat = evaluation.endpoint_type === "chat";
  if (chat && evaluation.tokenizer) draft.warn("tokenizer", "has no effect without endpoint_type: completions");
  if (evaluation.tasks.length === 0) draft.error("tasks", "lm-eval needs at least one task");
  if (evaluation.task_file && evaluation.include_path) draft.error("task_file", "give it or include_path, not both");
  const given = flagsFromConfig(evaluation.lm_eval_args);
  for (const key of ["output_path", "predict_only"].filter((each) => each in given)) {
    draft.error(`lm_eval_args.${key}`, "would leave no scores where they are read");
  }

  const flags = flagWords({
    model: chat ? "local-chat-completions" : "local-completions",
    tasks: evaluation.tasks.join(","),
    include_path: evaluation.task_file ? inOutput(`${draft.name}_tasks`) : evaluation.include_path,
    limit: evaluation.num_examples,
    num_fewshot: evaluation.num_shots,
    apply_chat_template: chat,
    log_samples: true,
    output_path: inOutput(draft.folder),
    ...given,
    model_args: withGiven(evaluation, "model_args", {
      model: draft.context.servedName,
      base_url: text`${draft.url}/v1/${chat ? "chat/" : ""}completions`,
      num_concurrent: evaluation.num_threads,
      timeout: REQUEST_TIMEOUT_SECONDS,
      tokenized_requests: false,
      tokenizer: chat ? undefined : draft.tokenizer(evaluation.tokenizer),
      max_length: evaluation.max_context_length,
    }),
    gen_kwargs: withGiven(evaluation, "gen_kwargs", {
      max_gen_toks: evaluation.max_tokens,
      temperature: evaluation.temperature,
      top_p: evaluation.top_p,
      top_k: evaluation.top_k,
    }),
  });
  const install = ensurePython({
    name: `lm-eval_${draft.name}`,
    packages: [evaluation.package ?? "lm-eval[api]", ...(chat ? [] : ["transformers"])],
    presentIf: evaluation.package === undefined ? hasProgram("lm_eval") : undefined,
    isolated: true,
  });
  draft.expect({
    label: `lm-eval of ${evaluation.tasks.join(", ")}`,
    step: draft.tool("", ["lm_eval", ...flags], {
      prelude: [install, ...copyTask(evaluation, draft)],
      env: { OPENAI_API_KEY: "EMPTY" },
    }),
    files: [`${draft.folder}/**/results_*.json`],
    point: {},
    sign: { metric: "accuracy", ...(evaluation.tasks.length === 1 && { at: { task: evaluation.tasks.join() } }) },
  });
}

/** Our settings and then the config's. lm_eval takes `key=value` pairs or one JSON object, but no mixture. */
function withGiven(
  { lm_eval_args: args = {} }: Workload<"lm-eval">,
  name: string,
  values: Record<string, Text | number | boolean | undefined>,
): Text | undefined {
  const given = args[name] ?? args[`--${name}`];
  const ours = Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, typeof value === "object" ? { $text: value } : value] as const],
  );
  if (isConfigMap(given)) return toJson({ ...Object.fromEntries(ours), ...given });
  const pairs = ours.map(([key, value]) => text`${key}=${typeof value === "object" ? value.$text : toWord(value)}`);
  return joinText([...pairs, ...flagWords(flagsFromConfig({ [name]: given ?? null })).slice(1)], ",") || undefined;
}

/** Prelude lines that copy `task_file`, with its variables filled in, and the `utils.py` that it may import. */
function copyTask({ task_file: file, env = {} }: Workload<"lm-eval">, draft: Draft): string[] {
  if (!file) return [];
  // A secret's value is never written down.
  const names = Object.keys(env).filter((name) => typeof env[name] === "string");
  return [
    `task=${shellQuote(file)} tasks="$DISAGG_OUTPUT/${draft.name}_tasks"`,
    'mkdir -p "$tasks"',
    'content=$(cat "$task")',
    ...names.map((name) => `content=\${content//${name}/"$${name}"}`),
    `printf '%s\\n' "$content" >"$tasks/$(basename "$task")"`,
    'if [ -f "$(dirname "$task")/utils.py" ]; then cp "$(dirname "$task")/utils.py" "$tasks"; fi',
  ];
}
