import type { Threshold } from "../../model/case.ts";
import type { ConfigMap } from "../../model/config-value.ts";
import { WORKLOAD_KEYS, type Workload } from "../../model/workload.ts";
import { didYouMean } from "../../support/nearest.ts";
import { MODEL_ARGS } from "./catalogue.ts";
import type { Reading } from "./reading.ts";

/** Sigma, out of 100, and alpha, where they are not 50 and 0.05. */
const DATASETS: Record<string, [sigma: number, alpha: number]> = {
  cnn_dailymail: [11.06, 0.002],
  humaneval: [15.08, 0.002],
  zero_scrolls: [6.97, 0.002],
  passkey_retrieval_64k: [0, 0.5],
  passkey_retrieval_128k: [0, 0.5],
};

/** One run of lm_eval for each task. */
export function readEvaluations(reading: Reading): Workload<"lm-eval">[] {
  const { accuracy, environment } = reading.config;
  if (!accuracy?.enable_accuracy_test) return [];
  const { tasks = "gsm8k", env_var, ...shared } = accuracy;
  const named = typeof tasks === "string" ? (tasks.match(/[^\s,]+/g) ?? []) : Object.keys(tasks);
  if (named.length === 0) reading.findings.error("accuracy.tasks", "names no task");
  const env = {
    ...reading.env("environment.client_env_var", environment?.client_env_var),
    ...reading.env("accuracy.env_var", env_var),
  };
  if (typeof env.HF_HOME === "string" && env.HF_HOME.startsWith("/")) reading.folders.push(env.HF_HOME);

  const speltOut = Object.entries(shared).flatMap(([key, value]) => (key in MODEL_ARGS ? `${key}=${value}` : []));

  return named.map((task) => {
    const { model, model_args_extra, extra_kwargs } = { ...shared, ...(typeof tasks === "string" ? {} : tasks[task]) };
    const { custom_config: file, ...flags }: ConfigMap = extra_kwargs ?? {};
    const modelArgs = [...speltOut, model_args_extra].filter(Boolean).join(",");
    const fileKey = `accuracy.tasks.${task}.extra_kwargs.custom_config`;
    return {
      ...WORKLOAD_KEYS["lm-eval"].defaults,
      type: "lm-eval",
      tasks: [task],
      endpoint_type: model === "local-chat-completions" ? "chat" : "completions",
      // lm-eval's own default, unless model_args_extra says more.
      num_threads: 1,
      lm_eval_args: reading.secrets.options({
        apply_chat_template: false,
        ...(modelArgs && { model_args: modelArgs }),
        ...flags,
      }),
      ...(typeof file === "string" && { task_file: reading.file(fileKey, file) }),
      env,
    };
  });
}

/** The limits that `metadata.accuracy` sets on those tasks. */
export function readExpectedScores({ config, findings }: Reading, tasks: string[]): Threshold[] {
  const datasets = config.metadata?.accuracy?.datasets ?? [];
  if (datasets.length > 0 && tasks.length === 0) {
    findings.warn("metadata.accuracy", "has no effect without accuracy.enable_accuracy_test");
    return [];
  }
  return datasets.flatMap((dataset, index): Threshold[] => {
    const key = `metadata.accuracy.datasets[${index}]`;
    const name = dataset.dataset_name ?? dataset.name;
    if (name === undefined) {
      findings.error(`${key}.dataset_name`, "is required: one of accuracy.tasks");
      return [];
    }
    const task = tasks.find((each) => each.toLowerCase() === name.toLowerCase());
    if (!task)
      findings.warn(key, `${name} is not in accuracy.tasks, so it may get no score.${didYouMean(name, tasks)}`);
    if (dataset.higher_is_better === false) {
      findings.error(
        `${key}.higher_is_better`,
        "not supported: only scores from 0 to 1, higher being better, are read",
      );
    }
    const { threshold_type: type = "hypothesis_test", threshold, filter_type: filter = "flexible-extract" } = dataset;
    if (type !== "hypothesis_test" && threshold === undefined) findings.error(key, `${type} needs a threshold`);

    const [usualSigma, usualAlpha] = DATASETS[name.toLowerCase()] ?? [50, 0.05];
    const { alpha = usualAlpha, beta = 0.2, sigma = usualSigma } = dataset;
    // It is on the scale of the score that it belongs to.
    const absolute = (threshold ?? 0) / (dataset.expected_value > 1 ? 100 : 1);
    const allowed = type === "relative" ? (threshold ?? 0) : absolute / asFraction(dataset.expected_value);
    if (type !== "hypothesis_test" && allowed >= 1) {
      const scale = type === "relative" ? "a fraction, such as 0.02" : "less than expected_value";
      findings.error(`${key}.threshold`, `would pass a score of 0: expected ${scale}`);
    }
    const { file = "", line = 1, column = 1 } = findings.locate(key);
    return [
      {
        metric: "accuracy",
        at: { task: task ?? name, filter: filter === "none" ? null : filter },
        reference: asFraction(dataset.expected_value),
        ...(type === "hypothesis_test"
          ? { hypothesis: { alpha, beta, sigma: asFraction(sigma) } }
          : { tolerance: type === "relative" ? { fraction: threshold ?? 0 } : { absolute } }),
        location: { file, line, column },
      },
    ];
  });
}

function asFraction(value: number): number {
  return value > 1 ? value / 100 : value;
}
