import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { groupBy } from "../../support/group-by.ts";
import { expandHostlist } from "../../support/hostlist.ts";

/** The name comes last in both, because other jobs' names may hold the separator. */
export const SQUEUE_COLUMNS = ["JobArrayID", "State", "NodeList", "StartTime", "EndTime", "exit_code", "Reason", "Name"]
  .map((column) => `${column}:|`)
  .join(",");
export const SACCT_COLUMNS = "JobID,State,NodeList,Start,End,ExitCode,Reason,JobName";

/** Worst first: a heterogeneous job takes its worst component's. Any other word is a live state. */
const FINAL_STATES = [
  "NODE_FAIL",
  "BOOT_FAIL",
  "PREEMPTED",
  "TIMEOUT",
  "DEADLINE",
  "OUT_OF_MEMORY",
  "FAILED",
  "CANCELLED",
  "COMPLETED",
];
const WAITING = /^(PENDING|CONFIGURING|REQUEUE|RESV_DEL_HOLD|SPECIAL_EXIT|EXPEDITING)/;
const NEVER_STARTS =
  /^(Partition(Node|Time)Limit|PartitionConfig|BadConstraints|DependencyNeverSatisfied|(Account|QOS)NotAllowed|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+|MaxMemPerLimit)$/;

export interface Row extends JobReport {
  name: string;
}

/** By the job's name. */
export type Rows = Map<string, Row[]>;

export function readRows(output: string): Rows {
  return groupBy(rowsIn(output), (row) => row.name);
}

function rowsIn(output: string): Row[] {
  return output.split("\n").flatMap((line): Row[] => {
    const [id = "", words = "", nodes = "", start, end, exit = "", reason = "", name] = line.split("|");
    const jobId = id.match(/^(\d+)(\+\d+)?$/)?.[1];
    if (jobId === undefined || name === undefined) return [];
    const state = words.split(" ")[0] ?? "";
    const phase = FINAL_STATES.includes(state) ? "ended" : WAITING.test(state) ? "queued" : "running";
    const hosts = phase === "queued" ? [] : expandHostlist(nodes);
    return [
      {
        name,
        jobId,
        phase,
        state,
        nodes: hosts,
        ...(reason && reason !== "None" && { reason }),
        ...(phase === "queued" && NEVER_STARTS.test(reason) && { blocked: true }),
        ...(hosts.length > 0 && { startedAt: milliseconds(start) }),
        ...(phase === "ended" && { endedAt: milliseconds(end), exit: codeAndSignal(exit) }),
      },
    ];
  });
}

/** Ids are reused after a controller's crash, so the name must match too. */
export function reportOf(job: JobHandle, rows: Rows): JobReport | undefined {
  const named = rows.get(job.name) ?? [];
  const components = named.filter((row) => row.jobId === (job.jobId ?? named[0]?.jobId));
  if (components.length === 0) return undefined;
  const rank = (row: Row): number => FINAL_STATES.indexOf(row.state);
  const { name: _name, ...worst } = components.reduce((a, b) => (rank(b) < rank(a) ? b : a));
  return { ...worst, nodes: components.flatMap((row) => row.nodes) };
}

function milliseconds(epochSeconds: string | undefined): number | undefined {
  return /^\d+$/.test(epochSeconds ?? "") ? Number(epochSeconds) * 1000 : undefined;
}

/** squeue gives the raw wait status where sacct gives `code:signal`. */
function codeAndSignal(exit: string): string {
  return /^\d+$/.test(exit) ? `${(Number(exit) >> 8) & 255}:${Number(exit) & 127}` : exit;
}
