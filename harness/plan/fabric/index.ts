import { addressOf, ipOf } from "../../backends/worker.ts";
import type { RanksJob } from "../../model/job.ts";
import type { Expectation, Phase } from "../../model/plan.ts";
import { text } from "../../model/text.ts";
import type { Workload } from "../../model/workload.ts";
import { deepepScript } from "../../workloads/deepep.ts";
import type { Draft } from "../draft.ts";
import { range } from "../packing.ts";
import { kvbenchPhases } from "./kvbench.ts";
import { BENCHMARK_LOG, Workspace } from "./workspace.ts";

/** torchrun hosts it only if its host name resolves to the endpoint, which on another interface it does not. */
const HOST_THE_RENDEZVOUS = 'if [ "$SLURM_NODEID" = 0 ]; then export PET_RDZV_CONF=is_host=1; fi';

/** The phases of a benchmark whose own ranks fill the job. Undefined for any other. */
export function planFabric(draft: Draft<RanksJob>): { phases: Phase[]; expects: Expectation[] } | undefined {
  const { benchmark, accuracy } = draft.job.workloads;
  if (benchmark.type !== "nixl-kvbench" && benchmark.type !== "deepep") return undefined;
  if (accuracy.length > 0) draft.report.error("accuracy", `needs a server, and ${benchmark.type} starts none`);

  const workspace = new Workspace(draft, benchmark);
  const [label, phases] =
    benchmark.type === "deepep"
      ? [`DeepEP's ${benchmark.subtest_name}`, deepepPhases(draft, benchmark, workspace)]
      : [`KVBench over ${benchmark.backend}`, kvbenchPhases(draft, benchmark, workspace)];
  const step = phases.at(-1)?.steps[0]?.name ?? "";
  return { phases: workspace.around(phases), expects: [{ label, step, files: [BENCHMARK_LOG], point: {} }] };
}

function deepepPhases(draft: Draft<RanksJob>, bench: Workload<"deepep">, workspace: Workspace): Phase[] {
  const { job, ports, report } = draft;
  const port = ports.take("mpi_master", { owner: "job", nodes: [0] });
  const argv = [
    "torchrun",
    `--nnodes=${job.nodes}`,
    // The script starts a process for each GPU itself, and reads WORLD_SIZE as the number of nodes.
    "--nproc_per_node=1",
    text`--rdzv_id=${{ ref: "jobId" }}`,
    "--rdzv_backend=c10d",
    text`--rdzv_endpoint=${addressOf(port)}`,
    ...deepepScript(bench, job, report),
  ];
  const step = workspace.rank("benchmark", range(0, job.nodes), argv, { MASTER_ADDR: ipOf(0), MASTER_PORT: port });
  return [
    {
      name: "benchmark",
      stage: "benchmark",
      steps: [{ ...step, prelude: [HOST_THE_RENDEZVOUS], wrapper: bench.profiler }],
    },
  ];
}
