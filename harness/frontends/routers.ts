import type { WorkerApi, WorkerProcess } from "../backends/contract.ts";
import { flags, integerOf, option, withoutOptions } from "../backends/options.ts";
import { addressOf, ipOf, wishFor } from "../backends/worker.ts";
import { ROLES, type Role } from "../model/serving.ts";
import { type PortRef, type Text, text } from "../model/text.ts";
import type { FrontendContext, FrontendKind, HealthPage } from "./contract.ts";
import { registrations } from "./counts.ts";

// These routers are given their workers' addresses on the command line.

export const sglangRouter: FrontendKind = {
  engines: ["sglang", "simulator"],
  replicas: "behind-nginx",
  portOption: "port",

  launch(port, context) {
    const { job, processes } = context;
    const metricsPort = takeMetricsPort(port, context);
    // The router opens 29000 unless told otherwise, which jobs with no image may have to share.
    const namesPort = job.image === undefined || metricsPort.preferred !== 29_000;
    const generated = { host: "0.0.0.0", port, "prometheus-port": namesPort && metricsPort };
    const args = withoutOptions(job.frontend.args, "port", ...(namesPort ? ["prometheus-port"] : []));
    const workers = workerFlags(processes, "--pd-disaggregation");
    return {
      argv: ["python", "-m", "sglang_router.launch_router", ...workers, ...flags(generated, args)],
      metricsPort,
    };
  },

  health: ({ processes }) => [workersPage(processes, 1)],
};

export const vllmRouter: FrontendKind = {
  engines: ["vllm"],
  replicas: "behind-nginx",
  portOption: "port",
  // It lists a data-parallel pool before every member of it answers.
  awaitsWorkers: "after",

  launch(port, context) {
    const { job, processes } = context;
    const metricsPort = takeMetricsPort(port, context);
    const ranks = ranksPerUrl(context);
    const generated = {
      host: "0.0.0.0",
      port,
      "prometheus-port": metricsPort,
      "intra-node-data-parallel-size": ranks > 1 && ranks,
      "worker-startup-timeout-secs": Math.ceil(job.health.timeoutSeconds),
    };
    const own = Object.entries(withoutOptions(job.frontend.args, "port", "prometheus-port"));
    const args = Object.fromEntries(own.map(([key, value]) => [key.replaceAll("_", "-"), value]));
    const workers = workerFlags(processes, "--vllm-pd-disaggregation");
    return { argv: ["vllm-router", ...workers, ...flags(generated, args)], metricsPort };
  },

  health: (context) => [workersPage(context.processes, ranksPerUrl(context))],
};

export const simulatorRouter: FrontendKind = {
  engines: ["simulator"],
  replicas: "ignored",

  launch(port, { job, processes, simulator, servedName, report }) {
    if (Object.keys(job.frontend.args).length > 0) {
      report.warn("frontend.args", "has no effect: the simulator's router takes no options");
    }
    const workers = ROLES.flatMap((role) => apisOf(processes, role).flatMap((api) => [`--${role}`, apiUrl(api)]));
    return {
      argv: [...simulator, "router", ...flags({ host: ipOf(port.node), port, model: servedName }, {}), ...workers],
    };
  },

  health: ({ processes }) => [
    {
      path: "/health",
      counts: ROLES.map((role) => ({
        label: `${role} workers`,
        atLeast: registrations(processes, role),
        sum: [role],
      })).filter(({ atLeast }) => atLeast > 0),
    },
  ],
};

export function apisOf(processes: WorkerProcess[], role: Role): WorkerApi[] {
  return processes.flatMap(({ worker, api }) => (worker.role === role && api ? [api] : []));
}

function apiUrl({ scheme, port }: WorkerApi): Text {
  return text`${scheme}://${addressOf(port)}`;
}

function workerFlags(processes: WorkerProcess[], disaggregatedFlag: string): Text[] {
  const aggregated = apisOf(processes, "agg");
  if (aggregated.length > 0) return ["--worker-urls", ...aggregated.map(apiUrl)];
  return [
    disaggregatedFlag,
    ...apisOf(processes, "prefill").flatMap((api) => [
      "--prefill",
      apiUrl(api),
      ...(api.bootstrap ? [api.bootstrap] : []),
    ]),
    ...apisOf(processes, "decode").flatMap((api) => ["--decode", apiUrl(api)]),
  ];
}

function takeMetricsPort({ name, node }: PortRef, { job, ports }: FrontendContext): PortRef {
  const wish = wishFor(option(job.frontend.args, "prometheus-port"), "frontend.args.prometheus-port");
  return ports.take("router_metrics", { owner: name, nodes: [node], wish });
}

function workersPage(processes: WorkerProcess[], ranksEach: number): HealthPage {
  const counts = [
    {
      label: "prefill workers",
      atLeast: registrations(processes, "prefill") * ranksEach,
      sum: ["stats.prefill_count"],
    },
    {
      label: "decode workers",
      atLeast: registrations(processes, "decode", "agg") * ranksEach,
      sum: ["stats.decode_count", "stats.regular_count"],
    },
  ];
  return { path: "/workers", counts: counts.filter(({ atLeast }) => atLeast > 0) };
}

/** The vLLM router makes the same number of ranks of every URL, counting from 0 for each. */
function ranksPerUrl({ job, processes, report }: FrontendContext): number {
  const servers = processes.filter(({ api }) => api);
  const sizes = new Set(servers.some(({ rank }) => rank > 0) ? [1] : servers.map(({ api }) => api?.localRanks ?? 1));
  const [ranks = 1] = sizes;
  if (sizes.size > 1) {
    const found = [...sizes].join(" and ");
    report.error("frontend.type", `vllm-router needs one data-parallel-size for all workers of a node, got ${found}`);
  }
  const given = option(job.frontend.args, "intra-node-data-parallel-size");
  if (given !== undefined && integerOf(given) !== ranks) {
    report.error("frontend.args.intra-node-data-parallel-size", `the workers' sizes make it ${ranks}: remove it`);
  }
  return ranks;
}
