import type { Case } from "../model/case.ts";
import { NO_TELEMETRY, type ServingJob } from "../model/job.ts";
import type { RoleSpec } from "../model/serving.ts";
import { scaleDown } from "../workloads/index.ts";

const TIME_LIMIT_SECONDS = 600;
const HEALTH = { timeoutSeconds: 120, intervalSeconds: 0.2, fatalPatterns: [] };
/** Directives that ask for particular hardware, or for a time. */
const NOT_NEEDED = /^(gres|gpus|gpu-|tres-|constraint|prefer|segment|switches|mem|time)|-per-gpu$/;

/** The same nodes and workers on the simulator, under a small load. Undefined if the case starts no server. */
export function rehearse(testCase: Case): Case | undefined {
  const { job } = testCase;
  if (job.kind !== "serving") return undefined;
  const simulated = job.engine.type === "simulator";
  const keep = ({ nodes, workers, gpus, args }: RoleSpec): RoleSpec => ({
    nodes,
    workers,
    gpus,
    env: {},
    args: simulated ? args : {},
  });
  // The simulator's decode workers cannot make up a KV cache, but its aggregated ones need none.
  const { withoutPrefill } = job.placement;
  const roles = withoutPrefill && job.roles.decode ? { agg: job.roles.decode } : job.roles;
  const rehearsal: ServingJob = {
    kind: "serving",
    gpusPerNode: job.gpusPerNode,
    slurm: {
      ...job.slurm,
      timeLimitSeconds: Math.min(job.slurm.timeLimitSeconds || TIME_LIMIT_SECONDS, TIME_LIMIT_SECONDS),
      directives: Object.fromEntries(Object.entries(job.slurm.directives).filter(([name]) => !NOT_NEEDED.test(name))),
      srunOptions: {},
      useGpusPerNode: false,
      // With no GPUs to hold a node, two rehearsals would share it, and its ports.
      useExclusive: true,
      useSegment: false,
    },
    networkInterface: job.networkInterface,
    mounts: [],
    env: {},
    workloads: scaleDown(job.workloads),
    services: [],
    telemetry: NO_TELEMETRY,
    identity: { frameworks: {}, enforce: false },
    engine: simulated ? job.engine : { type: "simulator", settings: {}, standsInFor: job.engine },
    roles: Object.fromEntries(Object.entries(roles).map(([role, spec]) => [role, keep(spec)])),
    placement: withoutPrefill ? { ...job.placement, frontend: "head", client: "head" } : job.placement,
    frontend: { type: "simulator", args: {}, env: {} },
    dynamo: { requestPlane: "tcp" },
    discovery: { start: "on-demand" },
    health: HEALTH,
    tracing: { detailed: false },
  };
  return { ...testCase, job: rehearsal, requiresEnv: [], secrets: {} };
}
