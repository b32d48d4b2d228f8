import { ENGINE_KEYS } from "../../config/catalogue/engine.ts";
import type { ConfigMap } from "../../model/config-value.ts";
import { type Engine, ROLES, type Role, type RoleSpec } from "../../model/serving.ts";
import type { Reading } from "./reading.ts";
import { slurmOptions } from "./slurm-options.ts";

export function checkEngineKeys({ engine, findings }: Reading): void {
  for (const [owner, keys] of Object.entries(ENGINE_KEYS)) {
    const misplaced = owner === engine.type ? [] : Object.keys(keys).filter((key) => key in engine);
    for (const key of misplaced) findings.error(`engine.${key}`, `is for ${owner}, but the engine is ${engine.type}`);
  }
}

export function readEngine({ engine, isSchema2 }: Reading): Engine {
  const { type, ...settings } = engine;
  switch (type) {
    case "trtllm":
      return {
        type,
        servedModelName: engine.served_model_name,
        publishEventsAndMetrics: engine.publish_events_and_metrics,
        publishMetrics: engine.publish_metrics ?? isSchema2,
        statisticsDefaults: isSchema2,
        packAcrossNodes: isSchema2,
        sequentialNodeStart: Number(engine.sequential_node_start ?? 0),
        numaMemoryBind: engine.numa_memory_bind,
        bindsAggregated: isSchema2,
      };
    case "vllm": {
      const { connector = "nixl" } = engine;
      return {
        type,
        connector: /^(null|none|)$/i.test(String(connector)) ? null : connector,
        setVisibleDevices: engine.set_visible_devices ?? false,
        colocate: engine.allow_prefill_decode_colocation ?? false,
        colocateAcrossNodes: engine.allow_prefill_decode_colocation_across_nodes ?? false,
        dpLaunchMode: engine.dp_launch_mode ?? "per_node",
        serveBinary: engine.vllm_serve_binary,
      };
    }
    case "mocker":
    case "simulator":
      return { type, settings: settings as ConfigMap };
    default:
      return { type: "sglang", skipCrashDumps: isSchema2 };
  }
}

export function readRoles(reading: Reading): Partial<Record<Role, RoleSpec>> {
  const { recipe, findings, images } = reading;
  checkColocation(reading);
  const roles: Partial<Record<Role, RoleSpec>> = {};
  for (const name of ROLES) {
    const role = recipe.roles?.[name];
    if (!role) continue;
    const key = `roles.${name}`;
    roles[name] = {
      nodes: role.nodes === "colocate" ? 0 : role.nodes,
      workers: role.workers,
      gpus: role.gpus,
      env: reading.env(`${key}.env`, role.env),
      args: reading.options(role.args ?? {}),
      extraArgs: role.extra_args,
      kvEvents: role.kv_events || undefined,
      image: reading.image(`${key}.container`, role.container),
      srunOptions: role.srun_options && slurmOptions(role.srun_options),
      critical: role.critical,
    };
    if (images.forModel !== undefined && role.container && !images.isReplaced(role.container)) {
      findings.warn(`${key}.container`, `--image does not replace it. Add --image ${role.container}=REF`);
    }
  }
  return roles;
}

function checkColocation({ recipe: { roles = {}, resources }, findings }: Reading): void {
  for (const name of ["prefill", "agg"] as const) {
    if (roles[name]?.nodes === "colocate") findings.error(`roles.${name}.nodes`, "only decode can colocate");
  }
  if (roles.decode?.nodes === 0 && resources?.decode_nodes === undefined) {
    findings.error("roles.decode.nodes", "to share the prefill nodes, write `colocate`");
  }
  if (roles.decode?.nodes !== "colocate") return;
  for (const name of ["prefill", "decode"] as const) {
    if (roles[name]?.gpus === undefined) findings.error(`roles.${name}.gpus`, "is required when decode colocates");
  }
}
