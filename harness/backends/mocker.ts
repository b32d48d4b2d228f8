import type { ConfigMap } from "../model/config-value.ts";
import type { ServingJob } from "../model/job.ts";
import type { MockerEngine } from "../model/serving.ts";
import { joinText, type Text } from "../model/text.ts";
import type { Backend, ServingContext, Worker } from "./contract.ts";
import { engineFlags, integerOf, option, withoutOptions } from "./options.ts";
import { toWord } from "./serialize.ts";
import { nameInOptions, processName } from "./worker.ts";

const DEFAULTS: ConfigMap = {
  engine_type: "vllm",
  speedup_ratio: { $number: "100.0" },
  data_parallel_size: 1,
  num_gpu_blocks_override: 16384,
  max_num_seqs: 256,
  max_num_batched_tokens: 8192,
};
/** On unless turned off by `--no-...`. */
const SWITCHES = ["enable-prefix-caching", "enable-chunked-prefill"];
/** Left out at 1, which Dynamo releases that lack the flag assume. */
const FACTORS = ["decode-speedup-ratio", "num-workers"];

export function mocker({ settings }: MockerEngine): Backend {
  const engineWide = {
    ...withoutOptions(
      { ...DEFAULTS, ...settings },
      ...SWITCHES,
      ...FACTORS.filter((name) => integerOf(option(settings, name)) === 1),
    ),
    ...Object.fromEntries(SWITCHES.map((name) => [`no-${name}`, option(settings, name) === false])),
  };
  const engineFlagValues = Object.fromEntries(
    Object.entries(engineWide).map(([key, value]) => [
      key.replaceAll("_", "-"),
      typeof value === "boolean" ? value : value !== null && toWord(value),
    ]),
  );
  return {
    servedName,
    launch(worker, context) {
      const { job } = context;
      const instances = integerOf(option(worker.spec.args, "num-workers") ?? option(settings, "num-workers")) ?? 1;
      warnOfSrtctlLaunch(worker, instances, context);
      return worker.slots.map((slot, rank) => {
        const generated = {
          "model-path": context.model,
          "model-name": !launchesAsSrtctl(job) && context.servedName,
          "disaggregation-mode": worker.role !== "agg" && worker.role,
          "bootstrap-ports":
            worker.role === "prefill" &&
            bootstrapPorts(processName(worker, rank), slot.node, launchesAsSrtctl(job) ? 1 : instances, context),
          ...engineFlagValues,
        };
        const argv = ["python3", "-m", "dynamo.mocker", ...engineFlags(generated, worker.spec.args)];
        return { worker, rank, slots: [slot], argv, registrations: rank === 0 ? 1 : 0 };
      });
    },
  };
}

/** A schema 1 recipe with an image gets srtctl's own command line, which names no model and one bootstrap port. */
function launchesAsSrtctl(job: ServingJob): boolean {
  return job.discovery.start === "always" && job.image !== undefined;
}

function servedName(job: ServingJob, fallback: string): string {
  const named = nameInOptions(job, "model-name");
  if (named !== undefined) return named;
  if (!launchesAsSrtctl(job) || runsSrtctlClient(job)) return fallback;
  // Given no name, the mocker serves under its model path.
  return job.model?.source === "hub" ? job.model.path : "/model";
}

function runsSrtctlClient({ workloads, srtctlRoot }: ServingJob): boolean {
  return workloads.benchmark.type === "sa-bench" && srtctlRoot !== undefined;
}

function warnOfSrtctlLaunch(
  { role, spec }: Worker,
  instances: number,
  { job, report, servedName }: ServingContext,
): void {
  if (!launchesAsSrtctl(job)) return;
  if (runsSrtctlClient(job) && option(spec.args, "model-name") === undefined) {
    report.warn(
      `roles.${role}.args`,
      `the mocker serves under its model path, but sa-bench asks for ${servedName}: add model-name: ${servedName}`,
    );
  }
  if (role === "prefill" && instances > 1 && option(spec.args, "bootstrap-ports") === undefined) {
    report.warn(
      "engine.num_workers",
      `the mocker wants a bootstrap port for each of ${instances} workers: set bootstrap-ports for prefill, or use schema 2`,
    );
  }
}

function bootstrapPorts(process: string, node: number, count: number, { ports }: ServingContext): Text {
  const owners = Array.from({ length: Math.min(count, 1000) }, (_, index) => `${process}_${index}`);
  return joinText(
    owners.map((owner) => ports.take("bootstrap", { owner, nodes: [node] })),
    ",",
  );
}
