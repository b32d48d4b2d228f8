import type { WorkerProcess } from "../backends/contract.ts";
import type { Role } from "../model/serving.ts";

/** How many entries these roles add to a frontend's list of workers. */
export function registrations(processes: WorkerProcess[], ...roles: Role[]): number {
  return processes
    .filter(({ worker }) => roles.includes(worker.role))
    .reduce((sum, process) => sum + process.registrations, 0);
}
