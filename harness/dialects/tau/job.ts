import { basename } from "node:path";
import type { SecretKeeper } from "../../config/secrets.ts";
import { readTimeLimit } from "../../config/time-limit.ts";
import { treeAt } from "../../config/tree.ts";
import { NO_TELEMETRY, type ProgramJob } from "../../model/job.ts";
import type { RayCluster } from "../../model/pods.ts";
import { POD_FILES } from "../../support/pod-layout.ts";
import { Images } from "../images.ts";
import type { LoadOptions } from "../options.ts";
import { readLaunch } from "./launch.ts";
import { ownScript } from "./payload.ts";
import { sizeOf } from "./placement.ts";
import { aliased, type Reading } from "./reading.ts";
import { SOURCE_FOLDER, type Storage } from "./storage.ts";

const STORAGE_VARIABLES = {
  TAU_DATA_DIR: "/data",
  TAU_HOT_DIR: "/mnt",
  TAU_DATASETS_DIR: "/mnt/datasets",
  TAU_CHECKPOINTS_DIR: "/mnt/checkpoints",
  TAU_DURABLE_DATASETS_DIR: "/data/datasets",
  TAU_DURABLE_CHECKPOINTS_DIR: "/data/checkpoints",
};
const RAY_VARIABLES = { HF_HOME: "/tmp/hf", NCCL_DEBUG: "WARN", NCCL_SOCKET_IFNAME: "eth0" };
/** To write a checkpoint. */
const GRACE_SECONDS = 600;
/** tau has none, but a run that hangs must not hold its GPUs for ever. */
const DEFAULT_TIME_LIMIT = "24h";
const NO_SLURM = { directives: {}, srunOptions: {}, useGpusPerNode: false, useSegment: false, useExclusive: false };

export function readJob(reading: Reading, storage: Storage, secrets: SecretKeeper, options: LoadOptions): ProgramJob {
  const { config, name, isRay, launcher } = reading;
  const { runtime = {} } = config;
  const { output, history, hasData } = storage;
  const image = readImage(reading, options);
  const launch = readLaunch(reading, output);
  const env = secrets.env(runtime.env ?? {});
  const files = Object.entries({ ...launch.files, "disagg-run.sh": ownScript("run.sh") });
  const given = {
    ...(isRay && RAY_VARIABLES),
    ...(hasData && STORAGE_VARIABLES),
    ...(output && { TAU_OUTPUT_DIR: output }),
    ...(config.storage?.publish && { TAU_OUTPUT_STAGING_DIR: `/mnt/tau-output/${name}` }),
    ...(history.length > 0 && { DISAGG_TAU_HISTORY: history.join("\n") }),
    ...launch.env,
  };
  const isTheirs = (variable: string) => variable in env || variable in (runtime.env_secret ?? {});
  const ray: RayCluster = { head: sizeOf(reading, "head"), pip: runtime.pip ?? [], workingDir: launch.project };
  const entrypoint = basename(aliased(reading.tree, "entrypoint").value ?? "");
  return {
    kind: "program",
    nodes: reading.pods,
    gpusPerNode: reading.gpus,
    gpuType: /^(.*?)-/.exec(config.policy?.gpu_class ?? "")?.[1],
    image,
    env,
    program: {
      image,
      command: ["bash", `${POD_FILES}/disagg-run.sh`, ...launch.command],
      workingDir: config.run?.source ? SOURCE_FOLDER : (runtime.working_dir ?? (hasData ? "/data" : undefined)),
      env: Object.fromEntries(Object.entries(given).filter(([variable]) => !isTheirs(variable))),
      files: Object.fromEntries(files.map(([file, content]) => [file, content.toString("base64")])),
      graceSeconds: GRACE_SECONDS,
      ...(isRay && { resource: { kind: "RayJob", settings: ray } }),
    },
    settings: {
      ...config.execution,
      launcher,
      gpu_class: config.policy?.gpu_class,
      mig_profile: config.compute?.mig_profile,
      rdma: runtime.rdma?.enabled || undefined,
    },
    logsRows: history.length > 0,
    isProfiled: config.profiler?.mode !== undefined,
    retryEnv: {
      TAU_RESUME_FROM: config.resilience?.checkpoint_path ?? `/data/checkpoints/finetunes/${name}`,
      TAU_RETRY_ATTEMPT: "{attempt}",
      TAU_RETRY_MAX: "{max}",
      TAU_RETRY_REASON: "{reason}",
    },
    slurm: { ...NO_SLURM, timeLimitSeconds: timeLimitOf(reading, options) },
    mounts: [],
    workloads: { benchmark: { type: "custom", command: entrypoint }, accuracy: [] },
    services: [],
    telemetry: NO_TELEMETRY,
    identity: { frameworks: {}, enforce: false },
    unfilled: reading.unfilled,
  };
}

function readImage({ tree, findings, isRay, unfilled }: Reading, { site, images: flags }: LoadOptions): string {
  const images = new Images(site.containers ?? {}, flags);
  const written = aliased(tree, "image").value ?? (isRay ? "ray" : images.forModel);
  if (written === undefined) findings.error("runtime.image", "is required");
  images.useForModel(written ?? "");
  const image = images.resolve(written ?? "");
  images.check(findings);
  if (isRay && image === "ray" && !aliased(tree, "image").value) {
    const message = "tau's default image is not known here: name one, or give srtslurm.yaml the container alias ray";
    unfilled.push({ key: "runtime.image", message });
  }
  if (/^\.?\/|\.sqsh$|#|:\/\/|\s/.test(image)) {
    findings.error("model.container", `${image} is not an image in a registry, which Kubernetes needs`);
  }
  return image;
}

function timeLimitOf({ config, tree, findings }: Reading, { site }: LoadOptions): number {
  const written = config.time_limit ?? site.default_time_limit ?? DEFAULT_TIME_LIMIT;
  const limit = readTimeLimit(written, treeAt(tree, ["time_limit"]));
  if (typeof limit === "number") return limit;
  findings.error("time_limit", limit.message);
  return 0;
}
