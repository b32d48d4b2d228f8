import type {
  Frontend,
  FrontendType,
  Health,
  PlacementRules,
  Profiling,
  Serving,
  Tracing,
} from "../../model/serving.ts";
import { readDynamo } from "./dynamo.ts";
import { readEngine, readRoles } from "./engine.ts";
import { warnOfIdleKeys } from "./idle-keys.ts";
import { hasDedicatedInfra, readDiscovery, readMooncake } from "./infrastructure.ts";
import { asPosixPattern } from "./pattern.ts";
import type { Reading } from "./reading.ts";

export function readServing(reading: Reading): Omit<Serving, "model"> {
  const frontend = readFrontend(reading);
  warnOfIdleKeys(reading, frontend.type);
  return {
    engine: readEngine(reading),
    roles: readRoles(reading),
    placement: readPlacement(reading),
    frontend,
    dynamo: readDynamo(reading, frontend.type),
    discovery: readDiscovery(reading),
    mooncake: readMooncake(reading),
    health: readHealth(reading),
    profiling: readProfiling(reading),
    tracing: readTracing(reading),
  };
}

function readPlacement(reading: Reading): PlacementRules {
  const { resources, frontend, benchmark } = reading.recipe;
  const bySite = reading.site.use_het_jobs && resources?.het_jobs === undefined;
  return {
    spreadWorkers: resources?.spread_workers ?? false,
    heterogeneous: resources?.het_jobs ? "required" : bySite ? "preferred" : "off",
    infra: hasDedicatedInfra(reading) ? "dedicated" : "head",
    frontend: frontend?.placement?.node ?? "head",
    client: benchmark?.placement?.node ?? "head",
    shareDedicatedNode: benchmark?.colocate_with_frontend ?? true,
  };
}

function frontendType({ recipe, engine, isSchema2 }: Reading): FrontendType {
  const type = recipe.frontend?.type ?? (engine.type === "simulator" ? "simulator" : "dynamo");
  if (type === "trtllm_serve") return "trtllm-serve";
  return type === "sglang" && !isSchema2 ? "sglang-router" : type;
}

function readFrontend(reading: Reading): Frontend {
  const { frontend = {} } = reading.recipe;
  const type = frontendType(reading);
  const multiple = frontend.enable_multiple_frontends ?? type !== "simulator";
  if (type !== "trtllm-serve") {
    reading.ignore("frontend", frontend, ["ctx_router", "gen_router", "server_config_extra"], "it is for trtllm_serve");
  }
  if (!multiple) {
    const forNginx = Object.keys(frontend).filter(
      (key) => key.startsWith("nginx_") || key === "num_additional_frontends",
    );
    reading.ignore("frontend", frontend, forNginx, "enable_multiple_frontends is off");
  } else if (!frontend.nginx_session_affinity) {
    reading.ignore("frontend", frontend, ["nginx_session_affinity_header"], "nginx_session_affinity is off");
  }
  const { nginx_session_affinity_header: header = "X-Dynamo-Session-ID", nginx_container = "nginx:1.27.4" } = frontend;
  return {
    type,
    args: reading.options(frontend.args ?? {}),
    env: reading.env("frontend.env", frontend.env),
    image: reading.image("frontend.container_image", frontend.container_image),
    nginx: multiple
      ? {
          image: reading.image("frontend.nginx_container", nginx_container),
          maxFrontends: (frontend.num_additional_frontends ?? 9) + 1,
          raiseUlimit: frontend.nginx_raise_ulimit ?? reading.site.nginx_raise_ulimit ?? false,
          affinityHeader: frontend.nginx_session_affinity ? header : undefined,
          keepaliveTimeout: frontend.nginx_keepalive_timeout ?? "600s",
        }
      : undefined,
    contextRouter: reading.options(frontend.ctx_router),
    generationRouter: reading.options(frontend.gen_router),
    serverConfigExtra: reading.options(frontend.server_config_extra),
  };
}

function readHealth({ recipe, site, findings }: Reading): Health {
  const {
    max_attempts = 180,
    interval_seconds = 10,
    extra_fatal_log_patterns = [],
  } = recipe.health_check ?? site.default_health_check ?? {};
  return {
    timeoutSeconds: Math.ceil(max_attempts * interval_seconds),
    intervalSeconds: interval_seconds,
    fatalPatterns: extra_fatal_log_patterns.map((pattern, index) =>
      asPosixPattern(pattern, `health_check.extra_fatal_log_patterns[${index}]`, findings),
    ),
  };
}

function readProfiling(reading: Reading): Profiling | undefined {
  const { profiling = {} } = reading.recipe;
  const { type = "none", prefill, decode, aggregated: agg } = profiling;
  const [bySteps, byClock] = [
    ["prefill", "decode", "aggregated"],
    ["delay_secs", "duration_secs", "benchmark_duration_secs"],
  ];
  const unread = {
    none: [...bySteps, ...byClock, "extra_nsys_args"],
    nsys: byClock,
    "nsys-time": bySteps,
    torch: [...byClock, "extra_nsys_args"],
  };
  reading.ignore("profiling", profiling, unread[type], `profiling.type is ${type}`);
  if (type === "none") return undefined;
  const steps = Object.entries({ prefill, decode, agg }).flatMap(([role, window]) =>
    window ? [[role, { start: window.start_step, stop: window.stop_step }]] : [],
  );
  return {
    type,
    steps: Object.fromEntries(steps),
    delaySeconds: profiling.delay_secs,
    durationSeconds: profiling.duration_secs,
    benchmarkDurationSeconds: profiling.benchmark_duration_secs ?? 300,
    extraNsysArgs: profiling.extra_nsys_args ?? [],
    nsysBinary: reading.variables.SRTCTL_NSYS_BIN || undefined,
  };
}

function readTracing(reading: Reading): Tracing {
  const { observability = {} } = reading.recipe;
  const { enabled = false, enable_otel, otel_endpoint } = observability;
  if (!otel_endpoint) reading.ignore("observability", observability, ["enable_otel"], "there is no otel_endpoint");
  if (!enable_otel) reading.ignore("observability", observability, ["otel_endpoint"], "enable_otel is off");
  return { otelEndpoint: enable_otel ? otel_endpoint : undefined, detailed: enabled };
}
