import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { groupBy } from "../../support/group-by.ts";
import { kindNamed } from "./kinds.ts";
import type { Kubectl } from "./kubectl.ts";
import { JOB_LABEL } from "./metadata.ts";
import { type Address, readNote, tryToNote } from "./notes.ts";
import type { ClusterEvent, ClusterObject, Pod } from "./objects.ts";
import { remember, reportOf } from "./report.ts";

/** Most of a busy namespace's events, and never a cause. */
const ROUTINE = ["Scheduled", "Pulling", "Pulled", "Created", "Started", "Killing", "SuccessfulCreate", "Completed"];

type Live = { job: JobHandle; address: Address };

/** Two calls of kubectl for each namespace, however many jobs are in it. */
export async function pollCluster(kubectl: Kubectl, jobs: JobHandle[]): Promise<Map<string, JobReport>> {
  const reports = new Map<string, JobReport>();
  const live: Live[] = [];
  for (const job of jobs) {
    const [final, address] = [readNote(job, "final"), readNote(job, "address")];
    if (final) reports.set(job.name, final.report);
    else if (address) live.push({ job, address });
  }
  const places = groupBy(live, ({ address }) => `${address.namespace} ${address.context}`);
  const polled = await Promise.all([...places.values()].map((here) => pollNamespace(kubectl, here)));
  return new Map([...reports, ...polled.flat()]);
}

async function pollNamespace(kubectl: Kubectl, live: Live[]): Promise<[string, JobReport][]> {
  const { address: place } = live[0] as Live;
  // Pods are listed after their workloads, so they are never behind them.
  const resources = [...new Set(live.map(({ address }) => kindNamed(address.kind).resource)), "pods"];
  const selector = `${JOB_LABEL} in (${live.map(({ address }) => address.name).join(",")})`;
  const objects = await kubectl.list<ClusterObject>(place, [resources.join(","), "-l", selector]);
  // Events only explain, so an account that may not read them can still run jobs.
  const events = await kubectl
    .list<ClusterEvent>(place, ["events", `--field-selector=${ROUTINE.map((reason) => `reason!=${reason}`).join(",")}`])
    .catch(() => []);

  return live.flatMap(({ job, address }): [string, JobReport][] => {
    const own = objects.filter(({ metadata }) => metadata.labels?.[JOB_LABEL] === address.name);
    const sighting = {
      workload: own.find(({ kind }) => kind === address.kind),
      pods: own.filter(({ kind }) => kind === "Pod") as unknown as Pod[],
      // Kueue's Workload has the kind before the name.
      events: events.filter(({ involvedObject }) => involvedObject.name?.includes(address.name)),
      isCancelled: readNote(job, "cancelled") === true,
      now: Date.now(),
    };
    const known = readNote(job, "memory") ?? { nodes: [] };
    const memory = remember(address, known, sighting);
    if (JSON.stringify(memory) !== JSON.stringify(known)) tryToNote(job, "memory", memory);
    const report = reportOf(address, memory, sighting);
    return report ? [[job.name, report]] : [];
  });
}
