import type { RanksJob } from "../model/job.ts";
import type { Step } from "../model/plan.ts";
import { planClient } from "./client.ts";
import { type Draft, inJobImage } from "./draft.ts";
import { planFabric } from "./fabric/index.ts";
import { declaresVersions, fingerprintCommand, identityPhases } from "./identity.ts";
import { range } from "./packing.ts";
import type { Layout } from "./placement.ts";
import { setupScriptLines } from "./preparation.ts";
import { servicePhases, serviceTargets } from "./services.ts";
import type { Course } from "./serving.ts";
import { planExporters, samplerPhase } from "./telemetry.ts";

const FINGERPRINT_TIMEOUT_SECONDS = 60;
const NO_WORKERS = { prefill: 0, decode: 0, agg: 0 };

export function ranksLayout({ nodes }: RanksJob): Layout {
  return { components: [nodes], workerNodes: range(0, nodes), head: 0, infra: 0, frontend: 0, client: 0, workers: [] };
}

export function planRanks(draft: Draft<RanksJob>, layout: Layout): Course {
  const { job } = draft;
  const around = { layout, discoveryEnv: {}, mooncakeEnv: undefined };
  const exporters = planExporters(draft, layout);
  const fabric = planFabric(draft);
  const work = fabric ?? planCommand(draft, layout);
  const setup = setupScriptLines(draft);
  const setUp = (step: Step): Step =>
    step.role === "benchmark" ? { ...step, prelude: [...setup, ...(step.prelude ?? [])] } : step;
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
  const phases = work.phases.map((phase) => ({ ...phase, steps: phase.steps.map(setUp) }));
  const [first] = phases;
  // Where nothing is held against it, a lone command need not wait for it.
  const isBeside = !declaresVersions(job) && !job.identity.modelRevision && first?.steps.length === 1 && !fabric;
  if (isBeside) phases[0] = { ...first, parallel: true, steps: [...first.steps, fingerprint] };
  return {
    env: job.env,
    phases: [
      { name: "fingerprint", stage: "startup", steps: isBeside ? [] : [fingerprint] },
      ...identityPhases(draft, ["ranks"], FINGERPRINT_TIMEOUT_SECONDS),
      ...exporters.phases,
      ...(["infra", "before_workers", "after_frontend"] as const).flatMap((start) =>
        servicePhases(draft, start, around),
      ),
      samplerPhase(draft, [...exporters.targets, ...serviceTargets(draft, layout)], exporters.ready),
      ...phases,
    ],
    expects: work.expects,
    workerGpus: NO_WORKERS,
  };
}

function planCommand(draft: Draft<RanksJob>, layout: Layout): Pick<Course, "phases" | "expects"> {
  const { phase, expects } = planClient(draft, {
    node: layout.client,
    env: draft.job.env,
    servedName: "",
    gpus: NO_WORKERS,
    backend: "none",
    frontend: "none",
    workers: [],
    metricsUrls: [],
    profiling: [],
  });
  return { phases: [phase], expects };
}
