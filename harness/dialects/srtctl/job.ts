import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Recipe } from "../../config/catalogue/recipe.ts";
import { readTimeLimit } from "../../config/time-limit.ts";
import type { Tree } from "../../config/tree.ts";
import { DEEPEP_FLAGS, isFabricType } from "../../model/fabric.ts";
import type { Identity, Job, JobBase, Model, MountRequest, SlurmRequest } from "../../model/job.ts";
import { checkEngineKeys } from "./engine.ts";
import { warnOfServingKeys } from "./idle-keys.ts";
import type { Reading } from "./reading.ts";
import { checkServices, readServices } from "./services.ts";
import { readServing } from "./serving.ts";
import { slurmOptions } from "./slurm-options.ts";
import { readTelemetry } from "./telemetry.ts";
import { readWorkloads } from "./workloads.ts";

/** `timeLimit` is the limit as written, which shows whether it is a bare number. */
export function readJob(reading: Reading, timeLimit: Tree | undefined): Job {
  const { recipe, site, findings } = reading;
  checkEngineKeys(reading);
  checkServices(reading);
  const siteGpus = reading.isSchema2 || !reading.isSrtctlEngine ? site.gpus_per_node : undefined;
  const script = recipe.setup_script && reading.expand("setup_script", recipe.setup_script);
  const image = readImage(reading);
  const model = readModel(reading);
  const usual = usualSize(recipe.benchmark);
  const base: JobBase = {
    gpuType: gpuTypeOf(reading),
    gpusPerNode: recipe.resources?.gpus_per_node ?? siteGpus ?? usual.gpusPerNode,
    slurm: readSlurm(reading, timeLimit),
    networkInterface: site.network_interface || undefined,
    srtctlRoot: site.srtctl_root,
    ...(site.srtctl_root && isOldCheckout(site.srtctl_root) && { srtctlIsOld: true }),
    image,
    mounts: readMounts(reading),
    env: reading.env("environment", recipe.environment),
    shellPreamble: site.default_bash_preamble,
    setupScript: script,
    workloads: readWorkloads(reading),
    services: readServices(reading),
    telemetry: readTelemetry(reading),
    identity: readIdentity(reading),
  };

  let job: Job;
  if (reading.engine.type === "none") {
    if (recipe.roles) findings.error("roles", "the engine `none` has no workers. Ask for nodes with resources.nodes");
    warnOfServingKeys(reading);
    job = { kind: "ranks", ...base, nodes: recipe.resources?.nodes ?? usual.nodes, model };
  } else {
    if (recipe.resources?.nodes)
      findings.error("resources.nodes", "is for the engine `none`. Give each role its nodes");
    job = { kind: "serving", model, ...base, ...readServing(reading) };
  }
  reading.images.check(findings);
  return { ...job, identity: { ...job.identity, enforce: !reading.images.replaced } };
}

/** A checkout that only the compute nodes see is taken to be recent. */
function isOldCheckout(root: string): boolean {
  return existsSync(root) && !existsSync(`${root}/src/srtctl/runtime_scripts`);
}

function usualSize(benchmark: Recipe["benchmark"]): { nodes: number; gpusPerNode: number } {
  if (benchmark?.type !== "deepep") return { nodes: 1, gpusPerNode: 4 };
  const { subtest_name: script = "test_internode", num_processes = DEEPEP_FLAGS[script].num_processes } = benchmark;
  return { nodes: script === "test_internode" ? 2 : 1, gpusPerNode: num_processes };
}

export function gpuTypeOf({ recipe, site }: Reading): string | undefined {
  return (recipe.resources?.gpu_type ?? site.default_gpu_type)?.trim().toLowerCase();
}

/** After its alias, and before `$VARIABLES`. */
export function modelPathOf({ recipe, site }: Reading): string | undefined {
  const path = recipe.model?.path;
  return path !== undefined && Object.hasOwn(site.model_paths ?? {}, path) ? site.model_paths?.[path] : path;
}

function readModel(reading: Reading): Model | undefined {
  const written = modelPathOf(reading);
  const stage = reading.recipe.model?.stage_dir;
  if (written === undefined) {
    if (reading.isSrtctlEngine) reading.findings.error("model.path", "is required: a folder, an alias or hf:org/name");
    reading.ignore("model", reading.recipe.model, ["stage_dir"], "there is no model.path");
    return undefined;
  }
  const path = reading.expand("model.path", written);
  if (path.startsWith("hf:")) {
    reading.ignore("model", reading.recipe.model, ["stage_dir"], "a model from the hub is not staged");
    return { source: "hub", path: path.slice("hf:".length) };
  }
  const stageDir = stage && reading.expand("model.stage_dir", stage);
  if (stageDir && !isAbsolute(stageDir)) reading.findings.error("model.stage_dir", "expected an absolute path");
  return { source: "folder", path: reading.hostPath("model.path", written), stageDir };
}

function readImage(reading: Reading): string | undefined {
  const { recipe, images, findings, engine } = reading;
  const needsImage = reading.isSrtctlEngine && engine.type !== "mocker";
  const own = isFabricType(recipe.benchmark?.type) ? recipe.benchmark?.docker_image_url : undefined;
  if (own && recipe.model?.container) findings.error("benchmark.docker_image_url", "is model.container: give only one");
  const written = recipe.model?.container ?? own ?? (needsImage ? images.forModel : "none");
  if (written === undefined) {
    const roles = Object.values(recipe.roles ?? {});
    const first = roles.every(({ container }) => container) ? roles[0]?.container : undefined;
    if (!first) findings.error("model.container", "is required: an image, an alias, or `none` to run on the host");
    return reading.image("model.container", first);
  }
  if (written.toLowerCase() === "none") {
    if (images.forModel !== undefined)
      findings.warn("model.container", "--image has no effect: this test has no container");
    return undefined;
  }
  images.useForModel(written);
  return reading.image("model.container", written);
}

function readSlurm({ recipe, site, variables, findings }: Reading, written: Tree | undefined): SlurmRequest {
  const { account, partition, time_limit } = recipe.slurm ?? {};
  const limit = readTimeLimit(time_limit ?? site.default_time_limit ?? "01:00:00", written);
  if (typeof limit !== "number") findings.error("slurm.time_limit", limit.message);
  return {
    account: account ?? site.default_account ?? (variables.SLURM_ACCOUNT || undefined),
    partition: partition ?? site.default_partition ?? (variables.SLURM_PARTITION || undefined),
    timeLimitSeconds: typeof limit === "number" ? limit : 0,
    directives: slurmOptions(site.default_sbatch_directives, recipe.sbatch_directives),
    srunOptions: slurmOptions(recipe.srun_options),
    useGpusPerNode: site.use_gpus_per_node_directive ?? true,
    useSegment: site.use_segment_sbatch_directive ?? true,
    useExclusive: site.use_exclusive_sbatch_directive ?? false,
  };
}

function readMounts(reading: Reading): MountRequest[] {
  const { recipe, site, variables } = reading;
  const mount = (key: string, source: string, target: string) => ({ source: reading.hostPath(key, source), target });
  const workspace = variables.INFMAX_WORKSPACE;
  return [
    ...Object.entries(site.default_mounts ?? {}).map(([source, target]) => mount("default_mounts", source, target)),
    ...(recipe.extra_mount ?? []).map((text, index) => {
      const colon = text.indexOf(":");
      return mount(`extra_mount[${index}]`, text.slice(0, colon), text.slice(colon + 1));
    }),
    ...(workspace ? [{ source: workspace, target: "/infmax-workspace" }] : []),
    ...Object.entries(recipe.container_mounts ?? {}).map(([source, target]) =>
      mount("container_mounts", source, reading.expand("container_mounts", target)),
    ),
  ];
}

function readIdentity({ recipe }: Reading): Identity {
  const { model, container, frameworks = {} } = recipe.identity ?? {};
  return { modelRepo: model?.repo, modelRevision: model?.revision, image: container?.image, frameworks, enforce: true };
}
