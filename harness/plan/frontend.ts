import type { Report } from "../backends/contract.ts";
import { option } from "../backends/options.ts";
import { hostOf, servesDirectly, wishFor } from "../backends/worker.ts";
import type { FrontendContext, FrontendProcess } from "../frontends/contract.ts";
import { FRONTENDS } from "../frontends/index.ts";
import { checkNginx, launchNginx } from "../frontends/nginx.ts";
import type { ServingJob } from "../model/job.ts";
import type { Step } from "../model/plan.ts";
import type { Nginx } from "../model/serving.ts";
import { type PortRef, text } from "../model/text.ts";
import { addFile, type Draft, inImage, jobSrunOptions } from "./draft.ts";
import type { Layout } from "./placement.ts";
import { asContainerRoot, dynamoToInstall, installLines, setupScriptLines } from "./preparation.ts";
import { script } from "./scripts.ts";
import { tracingEnv } from "./tracing.ts";
import { trtllmInstallLines } from "./trtllm-install.ts";
import { inNodeImage, planeEnv, type Surroundings } from "./workers.ts";

export interface FrontendPlan {
  steps: Step[];
  /** Where clients send requests. */
  endpoint: PortRef;
  /** The servers behind nginx, or else the endpoint itself. */
  servers: PortRef[];
  metricsPorts: PortRef[];
}

/** Whether the frontend and the engine go together. Nothing more can be planned if they do not. */
export function checkPairing({ frontend, engine }: ServingJob, report: Report): boolean {
  if (FRONTENDS[frontend.type].engines.includes(engine.type)) return true;
  const fitting = Object.entries(FRONTENDS).flatMap(([type, kind]) => (kind.engines.includes(engine.type) ? type : []));
  report.error("frontend.type", `${frontend.type} cannot front the ${engine.type} engine: use ${fitting.join(" or ")}`);
  return false;
}

export function planFrontend(draft: Draft<ServingJob>, context: FrontendContext, around: Surroundings): FrontendPlan {
  const { job, ports, report } = draft;
  const { layout } = around;
  const { launch, replicas, portOption } = FRONTENDS[job.frontend.type];
  if (job.frontend.nginx && replicas === "refused") {
    report.error("frontend.enable_multiple_frontends", `${job.frontend.type} is a single server: set it to false`);
  }
  if (!launch || layout.workers.some((worker) => servesDirectly(job, worker))) return planDirect(draft, layout);

  const nginx = replicas === "behind-nginx" && layout.workerNodes.length > 1 ? job.frontend.nginx : undefined;
  const wish = portOption ? wishFor(option(job.frontend.args, portOption), `frontend.args.${portOption}`) : undefined;
  const endpoint = nginx
    ? ports.take("public", { owner: "job", nodes: [layout.head] })
    : ports.take("public", { owner: "job", nodes: [layout.frontend], wish });
  const servers = nginx
    ? layout.workerNodes
        .filter((node) => node !== layout.head)
        .slice(0, Math.max(nginx.maxFrontends, 1))
        .map((node, index) => ports.take("frontend", { owner: `frontend_${index}`, nodes: [node], wish }))
    : [endpoint];
  const launched = servers.map((port) => ({ port, process: launch(port, context) }));
  return {
    steps: [
      ...launched.map(({ port, process }, index) => frontendStep(draft, process, port.node, index, around)),
      ...(nginx ? [nginxStep(draft, nginx, endpoint, servers)] : []),
    ],
    endpoint,
    servers,
    metricsPorts: launched.map(({ port, process }) => process.metricsPort ?? port),
  };
}

function planDirect({ job, ports, report }: Draft<ServingJob>, { workers }: Layout): FrontendPlan {
  const { type, args, env, image } = job.frontend;
  if (workers.some(({ role }) => role !== "agg")) {
    report.error(
      "frontend.type",
      `${type} serves one aggregated worker: for prefill and decode use dynamo or ${type}-router`,
    );
  } else if (workers.length > 1) {
    report.error(
      "roles.agg.workers",
      `frontend ${type} serves exactly one worker, got ${workers.length}: use a router or dynamo`,
    );
  }
  const unused = {
    args: Object.keys(args).length > 0,
    env: Object.keys(env).length > 0,
    container_image: image !== undefined,
    "placement.node": job.placement.frontend !== "head",
  };
  for (const [key, given] of Object.entries(unused)) {
    if (given)
      report.warn(`frontend.${key}`, "has no effect: the worker answers clients itself, with no frontend process");
  }
  const endpoint = ports.take("public", { owner: "job", nodes: [workers[0]?.slots[0].node ?? 0] });
  return { steps: [], endpoint, servers: [endpoint], metricsPorts: [] };
}

function frontendStep(
  draft: Draft<ServingJob>,
  process: FrontendProcess,
  node: number,
  index: number,
  around: Surroundings,
): Step {
  const { job } = draft;
  const { type, env, image } = job.frontend;
  for (const file of process.files ?? []) addFile(draft, file);
  const srun = { ...process.srun, ...jobSrunOptions(draft) };
  return {
    name: `frontend_${index}`,
    role: "frontend",
    kind: "service",
    fatal: true,
    nodes: [node],
    ...(type === "simulator" ? inNodeImage(draft) : inImage(draft, image, "frontend.container_image")),
    env: {
      ...(type === "dynamo" && { ...around.discoveryEnv, ...planeEnv(job, true) }),
      ...tracingEnv(type === "dynamo" ? job : { ...job, tracing: { detailed: job.tracing.detailed } }, "frontend"),
      ...job.env,
      ...env,
    },
    prelude:
      type === "dynamo" || type === "vllm-router"
        ? [...setupScriptLines(draft), ...installLines(draft)]
        : trtllmInstallLines(draft),
    argv: process.argv,
    srun: dynamoToInstall(job) ? asContainerRoot(srun) : srun,
    log: text`${hostOf(node)}_frontend_${index}.out`,
  };
}

function nginxStep(draft: Draft<ServingJob>, nginx: Nginx, port: PortRef, servers: PortRef[]): Step {
  const { job, report } = draft;
  checkNginx(nginx, report);
  if (job.placement.frontend === "first_decode") {
    report.warn("frontend.placement.node", "has no effect behind nginx: set enable_multiple_frontends to false");
  }
  const { argv, prelude, file } = launchNginx(nginx, port, servers);
  addFile(draft, file);
  return {
    name: "nginx",
    role: "nginx",
    kind: "service",
    fatal: true,
    nodes: [port.node],
    ...(job.image && {
      ...inImage(draft, nginx.image, "frontend.nginx_container"),
      srun: { "container-remap-root": true },
    }),
    env: {},
    prelude,
    wrapper: script(draft, "scratch"),
    argv,
    log: text`${hostOf(port.node)}_nginx.out`,
  };
}
