import type { JobRequest } from "../scheduler.ts";
import type { Target } from "../script/target.ts";

export function localTarget(job: JobRequest, ports: Map<string, number>): Target {
  return {
    runtime: "local",
    directives: [],
    variables: {},
    wallLimit: job.plan.timeLimitSeconds,
    startsContainers: false,
    host: () => "127.0.0.1",
    ip: () => "127.0.0.1",
    port: (port) => ports.get(port.name) ?? port.preferred,
    launcher: () => ["here"],
  };
}
