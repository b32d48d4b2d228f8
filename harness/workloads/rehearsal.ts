import {
  EVALUATION_TYPES,
  type Evaluation,
  WORKLOAD_KEYS,
  type Workload,
  type WorkloadOptions,
  type Workloads,
} from "../model/workload.ts";
import type { Draft } from "./draft.ts";
import { planBuiltInEvaluation } from "./gsm8k.ts";
import { planSaBench } from "./sa-bench.ts";
import { sglangTask } from "./sglang.ts";

const MOST = { requests: 32, isl: 128, osl: 16, questions: 40 };
const DEFAULT_CONCURRENCY = 8;

/** The same workloads, cut to a few seconds of the built-in client and evaluator. */
export function scaleDown({ benchmark, accuracy }: Workloads): Workloads {
  return {
    benchmark: benchmark.type === "manual" ? benchmark : rehearsed(benchmark),
    accuracy: accuracy.map(rehearsed),
  };
}

function rehearsed<W extends Workload>(workload: W): W {
  return { ...workload, rehearsal: true, container_image: undefined, env: undefined };
}

/** A second or so of the built-in client or evaluator for each point, under the workload's own labels. */
export function planRehearsal(workload: Workload, draft: Draft): void {
  if (isEvaluation(workload)) {
    const { defaults } = WORKLOAD_KEYS.gsm8k;
    const small = { ...defaults, type: "gsm8k", num_examples: MOST.questions } as const;
    planBuiltInEvaluation(small, draft, taskOf(workload));
    return;
  }
  const { isl = MOST.isl, osl = MOST.osl, concurrency, concurrencies } = workload as Partial<WorkloadOptions>;
  draft.note(
    `A rehearsal: the built-in client sends at most ${MOST.requests} short requests for each point, ` +
      "so a higher concurrency is a limit that is never reached.",
  );
  const small: Workload<"sa-bench"> = {
    ...WORKLOAD_KEYS["sa-bench"].defaults,
    type: "sa-bench",
    rehearsal: true,
    client: "builtin",
    isl: Math.min(isl, MOST.isl),
    osl: Math.min(osl, MOST.osl),
    concurrencies: concurrencies ?? [concurrency ?? DEFAULT_CONCURRENCY],
    num_warmup_mult: 0,
    num_prompts_mult: 2,
  };
  planSaBench(small, draft, MOST.requests);
}

function isEvaluation(workload: Workload): workload is Evaluation {
  return EVALUATION_TYPES.some((type) => type === workload.type);
}

function taskOf(evaluation: Evaluation): string {
  if (evaluation.type === "aime") return evaluation.aime_dataset;
  return evaluation.type === "lm-eval" ? (evaluation.tasks[0] ?? "gsm8k") : sglangTask(evaluation.type);
}
