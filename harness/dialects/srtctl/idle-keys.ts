import { type FrontendType, ROLES } from "../../model/serving.ts";
import type { Reading } from "./reading.ts";
import { serviceOfType } from "./services.ts";
import { slurmOptions } from "./slurm-options.ts";

/** For the engine `none`. */
export function warnOfServingKeys(reading: Reading): void {
  const { recipe, findings } = reading;
  const why = "the engine `none` starts no server";
  reading.ignore("", recipe, ["frontend", "dynamo", "health_check", "profiling", "infra"], why);
  reading.ignore("benchmark", recipe.benchmark, ["placement"], why);
  reading.ignore("observability", recipe.observability, ["enable_otel", "otel_endpoint"], why);
  reading.ignore("backend", recipe.backend, ["mooncake_kv_store"], why);
  reading.ignore("resources", recipe.resources, ["spread_workers", "het_jobs"], "the engine `none` has no workers");
  for (const type of ["etcd", "nats", "mooncake-master"] as const) {
    const service = serviceOfType(reading, type);
    if (service && service.enabled !== false) {
      findings.warn(
        service.key,
        `has no effect: the engine \`none\` starts no ${type}. Give it a command, and no type`,
      );
    }
  }
}

/** Warns of valid keys that this engine, frontend or layout does not read. */
export function warnOfIdleKeys(reading: Reading, frontend: FrontendType): void {
  warnOfDroppedOptions(reading);
  warnOfLengthRatio(reading);
  const { engine, recipe, findings, isSchema2 } = reading;
  const { roles = {} } = recipe;
  const present = ROLES.filter((name) => roles[name]?.nodes || roles[name]?.workers);
  const aggregated = present.includes("agg");
  const ofEngine = (names: string[], why: string) => reading.ignore("engine", engine, names, why);

  for (const name of ROLES) {
    const role = roles[name];
    if (!present.includes(name)) {
      const given = Object.entries(role ?? {}).filter(([, value]) => holdsSomething(value));
      if (present.length > 0 && aggregated !== (name === "agg"))
        for (const [key] of given) findings.warn(`roles.${name}.${key}`, `has no effect: there are no ${name} workers`);
    } else if (engine.type === "trtllm" || engine.type === "mocker") {
      reading.ignore(`roles.${name}`, role, ["kv_events"], "it is for sglang and vllm");
    }
  }
  if (engine.type === "trtllm") {
    if (frontend !== "dynamo") ofEngine(["publish_metrics", "publish_events_and_metrics"], "it is for Dynamo");
    if (aggregated && !isSchema2) ofEngine(["numa_memory_bind"], "schema 1 does not bind aggregated workers");
  }
  if (engine.type === "vllm") {
    const [colocation, across] = ["allow_prefill_decode_colocation", "allow_prefill_decode_colocation_across_nodes"];
    if (frontend === "dynamo") ofEngine(["vllm_serve_binary"], "Dynamo does not run `vllm serve`");
    if (frontend === "vllm" && !/^(null|none|)$/i.test(String(engine.connector)))
      ofEngine(["connector"], "with frontend vllm, set kv-transfer-config in the role's args");
    if (aggregated) ofEngine([colocation, across], "the workers are aggregated");
    else if (!engine.allow_prefill_decode_colocation) ofEngine([across], `${colocation} is off`);
  }
  if (frontend === "trtllm-serve") {
    reading.ignore("dynamo", recipe.dynamo, ["request_plane", "event_plane"], "trtllm_serve does not use Dynamo");
  }
  if (frontend === "sglang" || (frontend === "trtllm-serve" && aggregated)) {
    const names = Object.keys(recipe.frontend ?? {}).filter((key) =>
      frontend === "sglang"
        ? recipe.frontend?.enable_multiple_frontends !== false && /^nginx_|^num_additional/.test(key)
        : /_router$|^server_config_extra$/.test(key),
    );
    reading.ignore("frontend", recipe.frontend, names, "the worker answers clients itself");
  }
}

function holdsSomething(value: unknown): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length > 0 : Boolean(value);
}

function warnOfDroppedOptions({ recipe, findings }: Reading): void {
  for (const role of ROLES) {
    const kept = slurmOptions(recipe.srun_options, recipe.roles?.[role]?.srun_options);
    for (const name of Object.keys(slurmOptions(recipe.srun_options)).filter((each) => !(each in kept))) {
      findings.warn(`roles.${role}.srun_options.${name}`, "has no effect: the job's srun_options reach every role");
    }
  }
}

function warnOfLengthRatio(reading: Reading): void {
  const { benchmark } = reading.recipe;
  if (benchmark?.type !== "trtllm-client" || benchmark.tool === "sa-bench") return;
  reading.ignore("benchmark", benchmark, ["random_range_ratio"], "only the tool sa-bench varies the lengths");
}
