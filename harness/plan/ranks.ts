import type { RanksJob } from "../model/job.ts";
import type { Step } from "../model/plan.ts";
import { planClient } from "./client.ts";
import { type Draft, inJobImage } from "./draft.ts";
import { declaresVersions, fingerprintCommand, identityPhases } from "./identity.ts";
import { range } from "./packing.ts";
import type { Layout } from "./placement.ts";
import { setupScriptLines } from "./preparation.ts";
import { servicePhases, serviceTargets } from "./services.ts";
import type { Course } from "./serving.ts";
import { planExporters, samplerPhase } from "./telemetry.ts";

const FINGERPRINT_TIMEOUT_SECONDS = 60;

export function ranksLayout({ nodes }: RanksJob): Layout {
  return { components: [nodes], workerNodes: range(0, nodes), head: 0, infra: 0, frontend: 0, client: 0, workers: [] };
}

export function planRanks(draft: Draft<RanksJob>, layout: Layout): Course {
  const { job } = draft;
  const around = { layout, discoveryEnv: {}, mooncakeEnv: undefined };
  const exporters = planExporters(draft, layout);
  const workerGpus = { prefill: 0, decode: 0, agg: 0 };
  const client = planClient(draft, {
    node: layout.client,
    env: job.env,
    servedName: "",
    gpus: workerGpus,
    backend: "none",
    frontend: "none",
    workers: [],
    metricsUrls: [],
    profiling: [],
  });
  const setup = setupScriptLines(draft);
  const steps = client.phase.steps.map((step) => ({ ...step, prelude: [...setup, ...(step.prelude ?? [])] }));
  // Starting the image once more costs minutes, so that is done only for versions that the config declares.
  const fingerprint: Step = {
    name: "fingerprint",
    role: "identity",
    kind: "task",
    fatal: declaresVersions(job),
    nodes: layout.workerNodes,
    ...(declaresVersions(job) && { ...inJobImage(draft), prelude: setup }),
    env: {},
    argv: fingerprintCommand(draft, "ranks", declaresVersions(job)),
    log: "identity.out",
  };
  return {
    env: job.env,
    phases: [
      { name: "fingerprint", stage: "startup", steps: [fingerprint] },
      ...identityPhases(draft, ["ranks"], FINGERPRINT_TIMEOUT_SECONDS),
      ...exporters.phases,
      ...(["infra", "before_workers", "after_frontend"] as const).flatMap((start) =>
        servicePhases(draft, start, around),
      ),
      samplerPhase(draft, [...exporters.targets, ...serviceTargets(draft, layout)], exporters.ready),
      { ...client.phase, steps },
    ],
    expects: client.expects,
    workerGpus,
  };
}
