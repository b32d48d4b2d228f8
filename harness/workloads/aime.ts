import { type Text, text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { type Draft, inOutput } from "./draft.ts";
import { ensurePython, hasModules } from "./python.ts";

const DATASETS = ["aime24", "aime25", "aime26"];
const NEMO_SKILLS = "git+https://github.com/NVIDIA-NeMo/Skills.git";
/** Repeats at temperature 0 would all be alike. */
const REPEAT_TEMPERATURE = 0.7;

/** `prepare` writes inside the package, which the next step's container may no longer have. */
const PREPARE = [
  "import os, shutil, subprocess, sys",
  "from nemo_skills.dataset.utils import get_dataset_path",
  "name, copy = sys.argv[1:]",
  "subprocess.run([sys.executable, '-m', 'nemo_skills.dataset.prepare', name], check=True)",
  "os.makedirs(os.path.dirname(copy), exist_ok=True)",
  "shutil.copy(os.path.join(get_dataset_path(name), 'test.jsonl'), copy)",
].join("; ");

const SCORE = [
  "import json, pathlib, sys",
  "from nemo_skills.evaluation.metrics import ComputeMetrics",
  "name, target, *answers = sys.argv[1:]",
  "scores = ComputeMetrics(benchmark=name).compute_metrics(input_files=answers)",
  "pathlib.Path(target).write_text(json.dumps({name: scores.get('_all_', scores)}))",
].join("; ");

/** NeMo Skills prepares the questions, asks them once for each repeat, and scores all the answers together. */
export function planAime(evaluation: Workload<"aime">, draft: Draft): void {
  const { aime_dataset: name, repeat } = evaluation;
  if (!DATASETS.includes(name)) draft.error("aime_dataset", `expected one of ${DATASETS.join(", ")}, not ${name}`);
  const install = ensurePython({
    name: `nemo-skills_${draft.name}`,
    packages: [evaluation.package ?? NEMO_SKILLS],
    presentIf: evaluation.package === undefined ? hasModules("nemo_skills") : undefined,
  });
  const python = (suffix: string, ...args: Text[]): string =>
    draft.tool(suffix, ["python3", ...args], { prelude: [install], env: { OPENAI_API_KEY: "EMPTY" } });

  const questions = evaluation.dataset_path ?? inOutput(`${draft.folder}/questions.jsonl`);
  if (evaluation.dataset_path === undefined) python("prepare", "-c", PREPARE, name, questions);

  const answers = Array.from({ length: repeat }, (_, seed) => inOutput(`${draft.folder}/output-rs${seed}.jsonl`));
  for (const [seed, output_file] of answers.entries()) {
    const settings = {
      input_file: questions,
      output_file,
      "server.server_type": "openai",
      "server.base_url": text`${draft.url}/v1`,
      "server.model": draft.context.servedName,
      prompt_config: "generic/math",
      eval_type: "math",
      max_samples: evaluation.num_examples,
      max_concurrent_requests: evaluation.num_threads,
      "inference.tokens_to_generate": evaluation.max_tokens,
      "inference.temperature": evaluation.temperature ?? (repeat > 1 ? REPEAT_TEMPERATURE : 0),
      "inference.top_p": evaluation.top_p,
      "inference.top_k": evaluation.top_k,
      "inference.random_seed": seed,
    };
    const words = Object.entries(settings).flatMap(([key, value]) =>
      value === undefined ? [] : [text`++${key}=${value}`],
    );
    python(`run${seed + 1}`, "-m", "nemo_skills.inference.generate", ...words);
  }

  const file = `${draft.folder}/metrics.json`;
  const step = python("score", "-c", SCORE, name, inOutput(file), ...answers);
  draft.expect({ label: name, step, files: [file], point: { task: name } });
}
