import { urlOf, workerName } from "../backends/worker.ts";
import type { FrontendContext, HealthPage } from "../frontends/contract.ts";
import { FRONTENDS } from "../frontends/index.ts";
import type { ServingJob } from "../model/job.ts";
import type { Phase, Probe } from "../model/plan.ts";
import type { PortRef } from "../model/text.ts";
import type { FrontendPlan } from "./frontend.ts";
import { controlPort, type LaunchedProcess } from "./workers.ts";

/** An engine's first request may compile kernels. */
const COMPLETION_TIMEOUT_SECONDS = 600;

function pageProbe(
  job: ServingJob,
  label: string,
  port: PortRef,
  { path, counts }: HealthPage,
): Probe & { kind: "http" } {
  const { timeoutSeconds, intervalSeconds } = job.health;
  // The simulator is up within moments, whatever the config expects of a real engine.
  const interval = job.engine.type === "simulator" ? Math.min(intervalSeconds, 0.2) : intervalSeconds;
  return {
    kind: "http",
    label,
    url: urlOf(port, path),
    ...(counts && { counts }),
    timeoutSeconds,
    intervalSeconds: interval,
  };
}

/** Each worker's own health page. */
export function workerProbes(job: ServingJob, processes: LaunchedProcess[]): Probe[] {
  return processes.flatMap((process) => {
    const port = controlPort(job, process);
    return port ? pageProbe(job, `worker ${workerName(process.worker)}`, port, { path: "/health" }) : [];
  });
}

/** Every frontend must know all workers, and then complete a request: Dynamo lists a model before it can serve it. */
export function healthPhase(context: FrontendContext, frontend: FrontendPlan, processes: LaunchedProcess[]): Phase {
  const { job } = context;
  const { endpoint, servers } = frontend;
  const kind = FRONTENDS[job.frontend.type];
  const pages = kind.health(context);
  const nameOf = (port: PortRef): string => (port === endpoint ? "the endpoint" : `frontend ${servers.indexOf(port)}`);
  // A profiler counts steps from the first request on.
  const asked = job.profiling ? [endpoint] : [...new Set([...servers, endpoint])];
  return {
    name: "health",
    stage: "startup",
    steps: [],
    ready: [
      ...servers.flatMap((port) => pages.map((page) => pageProbe(job, `${page.path} of ${nameOf(port)}`, port, page))),
      ...(kind.awaitsWorkers === "after" ? workerProbes(job, processes) : []),
      ...(job.health.skipCompletion ? [] : asked).map((port) =>
        completionProbe(context, `a completion from ${nameOf(port)}`, port),
      ),
    ],
  };
}

function completionProbe({ job, servedName, processes }: FrontendContext, label: string, port: PortRef): Probe {
  // Over gRPC the SGLang router offers only chat.
  const chat = processes.some(({ api }) => api?.scheme === "grpc");
  const input = chat ? { messages: [{ role: "user", content: "Hello" }] } : { prompt: "Hello" };
  const counts = [{ label: "choices", atLeast: 1, list: "choices" }];
  return {
    // The second token is the first that needs a decode worker.
    body: JSON.stringify({ model: servedName, ...input, max_tokens: 2, stream: false }),
    requestTimeoutSeconds: Math.ceil(Math.min(job.health.timeoutSeconds, COMPLETION_TIMEOUT_SECONDS)),
    ...pageProbe(job, label, port, { path: chat ? "/v1/chat/completions" : "/v1/completions", counts }),
  };
}
