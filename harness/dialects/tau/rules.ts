import { formatPath, isNull, textOf, treeAt } from "../../config/tree.ts";
import { isSecretOption } from "../../support/secrets.ts";
import { ALIASES, aliased, type Reading } from "./reading.ts";

const JOB_ONLY = [
  ...["run.source", "run.ttl_seconds_after_finished", "runtime.working_dir", "policy.clear_node_selector"],
  ...["storage.image_assets", "storage.volumes", "storage.mounts", "profiler.mode", "compute.gpus"],
];
const RAY_ONLY = ["run.working_dir", "compute.gpus_per_worker"];
const TUNE_ONLY = ["metric", "mode", "num_samples", "max_concurrent_trials"] as const;
const RETRY_VARIABLES = ["TAU_RESUME_FROM", "TAU_RETRY_ATTEMPT", "TAU_RETRY_MAX", "TAU_RETRY_REASON"];
const RENDEZVOUS =
  /^(standalone|nnodes|nproc-per-node|node-rank|rdzv-(backend|endpoint|id)|master-(addr|port)|module|no-python|run-path)$/;
const TRAIN_SECTIONS = ["torch_config", "scaling_config", "failure_config"];
const KIB = 1024;

/** The rules that span several keys. */
export function checkRules(reading: Reading): void {
  checkEngine(reading);
  checkLauncher(reading);
  checkConfigs(reading);
  checkVariables(reading);
  checkPriorities(reading);
  checkProfiler(reading);
  warnOfIdleKeys(reading);
}

function isSet({ tree }: Reading, key: string): boolean {
  const value = treeAt(tree, key.split("."));
  return !isNull(value) && textOf(value) !== "false" && !(value?.kind === "list" && value.items.length === 0);
}

function checkEngine(reading: Reading): void {
  const { config, tree, findings, isRay } = reading;
  const { compute = {}, policy = {} } = config;
  for (const key of (isRay ? JOB_ONLY : RAY_ONLY).filter((each) => isSet(reading, each))) {
    const advice = key.startsWith("compute") ? `. Use compute.${isRay ? "gpus_per_worker" : "gpus"}` : "";
    findings.error(key, `needs engine: ${isRay ? "job" : "rayjob"}${advice}`);
  }
  const engine = aliased(tree, "engine");
  if (engine.value === "ray") findings.warn(engine.key, "ray is deprecated: write rayjob");
  if (config.experiment?.title) findings.warn("experiment.title", "is deprecated: write experiment.name");
  if (isRay) {
    if (compute.gpu_resource_mode === "dra") {
      findings.error("compute.gpu_resource_mode", "a RayJob takes device-plugin or mig");
    }
    return;
  }
  if ((compute.workers ?? 1) > 1) findings.error("compute.workers", "needs engine: rayjob. Use execution.nodes");
  const idle = Object.keys(compute).flatMap((key) => (/^(head|worker)_/.test(key) ? `compute.${key}` : []));
  for (const key of [...idle, "runtime.pip"].filter((each) => isSet(reading, each))) {
    findings.warn(key, "has no effect: it is for engine: rayjob");
  }
  if (policy.profile && compute.gpus === undefined && reading.gpus === 0) {
    findings.error("compute.gpus", `is required, since the profile ${policy.profile} is not read. 0 is a CPU job`);
  }
  if (config.runtime?.working_dir && config.run?.source) {
    findings.error("runtime.working_dir", "cannot go with run.source, whose working directory is /tau/source");
  }
}

function checkLauncher({ config, findings, isRay, launcher, gpus }: Reading): void {
  const { execution = {} } = config;
  if (launcher.startsWith("ray") !== isRay) {
    findings.error("execution.launcher", `${launcher} needs engine: ${isRay ? "job" : "rayjob"}`);
  }
  for (const key of ["nodes", "processes_per_node"] as const) {
    if ((execution[key] ?? 1) === 1 || launcher === "torchrun") continue;
    findings.error(`execution.${key}`, isRay ? "is for a Job. Use compute.workers" : "over 1 needs launcher: torchrun");
  }
  const { processes_per_node: processes = 1 } = execution;
  if (launcher === "torchrun" && processes > Math.max(gpus, 1)) {
    findings.error("execution.processes_per_node", `${processes} is more than the ${gpus} of compute.gpus`);
  }
  if (launcher !== "ray-tune") {
    for (const key of TUNE_ONLY.filter((each) => execution[each] !== undefined)) {
      findings.error(`execution.${key}`, "needs launcher: ray-tune");
    }
    return;
  }
  if (!execution.metric) findings.error("execution.metric", "is required for ray-tune");
  if (Object.keys(execution.configs ?? {}).length === 0) {
    findings.error("execution.configs", "is required for ray-tune: it is the search grid");
  }
}

function checkConfigs({ tree, findings, launcher }: Reading): void {
  const configs = treeAt(tree, ["execution", "configs"]);
  if (configs?.kind !== "map") return;
  const seen = new Map<string, string>();
  for (const [name, value] of configs.entries) {
    const key = formatPath(["execution", "configs", name]);
    const refuse = (message: string) => findings.error(key, message);
    const flag = name.toLowerCase().replaceAll("_", "-");
    if (value.kind === "scalar" && typeof value.value === "string" && isSecretOption(name, value.value)) {
      refuse("looks like a secret, which would show in the Pod's spec. Pass it in runtime.env_secret");
    } else if (launcher === "ray-tune") {
      if (value.kind === "list" && value.items.length === 0) refuse("an empty list leaves no trial to run");
    } else if (launcher === "ray-train") {
      if (!TRAIN_SECTIONS.includes(name)) refuse(`Ray Train's sections are ${TRAIN_SECTIONS.join(", ")}`);
      else if (value.kind !== "map") refuse("expected a map");
      for (const owned of name === "scaling_config" ? ["num_workers", "resources_per_worker"] : []) {
        if (treeAt(value, [owned])) findings.error(`${key}.${owned}`, "follows from `compute`: remove it");
      }
    } else if (!/^[A-Za-z0-9][\w.-]*$/.test(name)) refuse("is not a flag's name: write it without dashes");
    else if (textOf(value) === undefined) refuse('expected one value, or "" for a bare flag');
    else if (launcher === "torchrun" && RENDEZVOUS.test(flag)) refuse("the launcher sets this flag itself");
    else if (launcher === "torchrun" && seen.has(flag)) refuse(`is the same flag as ${seen.get(flag)}`);
    seen.set(flag, name);
  }
}

function checkVariables({ config, findings }: Reading): void {
  const { env = {}, env_secret = {} } = config.runtime ?? {};
  for (const [section, variables] of Object.entries({ env, env_secret })) {
    for (const [name, value] of Object.entries(variables)) {
      const refuse = (message: string) => findings.error(formatPath(["runtime", section, name]), message);
      if (!/^[A-Za-z_]\w*$/.test(name)) refuse("is not a variable's name");
      else if (/^MASTER_(ADDR|PORT)$/i.test(name)) refuse("is reserved for the launcher");
      else if (/^DISAGG_(OUTPUT|NODE|JOB_ID|HOST_0|TAU_.*)$/.test(name)) refuse("is reserved for the harness");
      else if (/^TAU_/i.test(name) && !RETRY_VARIABLES.includes(name)) {
        refuse(`is reserved: the only TAU_ variables to set are ${RETRY_VARIABLES.join(", ")}`);
      } else if (/^NCCL_/i.test(name) && !config.execution?.allow_nccl_override) {
        refuse("needs execution.allow_nccl_override: true");
      } else if (section === "env_secret" && Object.hasOwn(env, name)) refuse("is in runtime.env too: keep one");
      else if (Buffer.byteLength(value) > 64 * KIB) refuse("is over 64 KiB: ship content with run.source");
    }
  }
  const total = Object.entries(env).reduce((sum, [name, value]) => sum + Buffer.byteLength(`${name}=${value} `), 0);
  if (total > 128 * KIB) findings.error("runtime.env", "is over 128 KiB in all: ship content with run.source");
}

function checkPriorities(reading: Reading): void {
  const tier = ALIASES.tier.find((key) => isSet(reading, key));
  const others = ["workload_priority_class", "pod_priority_class", "disable_default_priorities"];
  const rival = others.find((key) => isSet(reading, `policy.${key}`));
  if (tier && rival) reading.findings.error(tier, `cannot go with policy.${rival}`);
}

function checkProfiler({ config: { profiler = {} }, findings, launcher }: Reading): void {
  if (profiler.mode && launcher === "torchrun") findings.error("profiler.mode", "cannot go with launcher: torchrun");
  for (const key of ["warmup", "duration"] as const) {
    if (profiler[key] !== undefined && profiler.mode !== "nsys") findings.error(`profiler.${key}`, "needs mode: nsys");
  }
  if (profiler.mode && !/^all$|\b0\b/.test(profiler.rank ?? "0")) {
    findings.error("profiler.rank", "would profile nothing: without torchrun there is only rank 0");
  }
}

function warnOfIdleKeys(reading: Reading): void {
  const { config, findings, isRay } = reading;
  const warn = (key: string, why: string) => isSet(reading, key) && findings.warn(key, `has no effect${why}`);
  if (isRay) warn("policy.shape", ": a RayJob's size comes from `compute`");
  if (!isSet(reading, "run.working_dir")) warn("run.working_dir_excludes", " without run.working_dir");
  if (!config.profiler?.mode) warn("profiler.rank", " without profiler.mode");
}
