import { resolve } from "node:path";
import { readTimeLimit } from "../../config/time-limit.ts";
import { type Mapping, treeAt } from "../../config/tree.ts";
import { expandVariables } from "../../config/variables.ts";
import {
  type Model,
  type MountRequest,
  NO_TELEMETRY,
  type ServingJob,
  type SlurmOptions,
  type SlurmRequest,
} from "../../model/job.ts";
import { Images } from "../images.ts";
import type { LoadOptions } from "../options.ts";
import { slurmOptions } from "../srtctl/slurm-options.ts";
import { readEvaluations } from "./accuracy.ts";
import { readLoad } from "./load.ts";
import type { Reading } from "./reading.ts";
import { readServing } from "./serving.ts";

const SHORT_OPTIONS: Record<string, string> = {
  C: "constraint",
  G: "gpus",
  c: "cpus-per-task",
  q: "qos",
  w: "nodelist",
  x: "exclude",
};

export function readJob(reading: Reading, tree: Mapping, gpuType: string, options: LoadOptions): ServingJob {
  const { site } = options;
  const gpusPerNode = reading.config.hardware?.gpus_per_node ?? 1;
  const images = new Images(site.containers ?? {}, options.images);
  const serving = readServing(reading, gpusPerNode);
  const installs = serving.engine.type === "trtllm" && serving.engine.install !== undefined;
  const job: Omit<ServingJob, "mounts" | "identity"> = {
    kind: "serving",
    gpuType,
    gpusPerNode,
    slurm: readSlurm(reading, tree, gpuType, installs, options),
    networkInterface: site.network_interface || undefined,
    image: readImage(reading, images, options),
    model: readModel(reading, options),
    env: {},
    shellPreamble: site.default_bash_preamble,
    workloads: { benchmark: readLoad(reading), accuracy: readEvaluations(reading) },
    services: [],
    telemetry: NO_TELEMETRY,
    ...serving,
    unfilled: reading.unfilled,
  };
  images.check(reading.findings);
  // The mounts come last: they cover every path that the other parts named.
  const mounts = readMounts(reading, options);
  // A path under a mount that moves its folder is not the host's.
  const moved = mounts.filter(({ source, target }) => source !== target.replace(/:.*/, ""));
  const files = reading.files.filter(({ path }) => !isUnder(path, moved));
  return { ...job, mounts, files, identity: { frameworks: {}, enforce: !images.replaced } };
}

function expand({ findings }: Reading, key: string, text: string, { env }: LoadOptions): string {
  return expandVariables(text, env, (name) => findings.warn(key, `$${name} is not set, and stays as written`));
}

function readImage(reading: Reading, images: Images, options: LoadOptions): string {
  const key = "environment.container_image";
  const written = reading.config.environment?.container_image || "<container_image>";
  images.useForModel(written);
  const image = expand(reading, key, images.resolve(written), options);
  reading.isFilled(key, image, "set CONTAINER_IMAGE, or containers.trtllm in the site file, or pass --image");
  return /^\.\.?\//.test(image) ? resolve(image) : image;
}

function readModel(reading: Reading, options: LoadOptions): Model {
  const key = "environment.model_path";
  const { environment, metadata } = reading.config;
  const path = expand(reading, key, environment?.model_path || "<model_path>", options);
  const name = metadata?.model_dir_name;
  const remedy = name ? `set MODEL_DIR, or model_paths.${name} in the site file` : undefined;
  if (path.startsWith("hf:")) return { source: "hub", path: path.slice("hf:".length) };
  return { source: "folder", path: reading.isFilled(key, path, remedy) ? resolve(path) : path };
}

function readSlurm(
  reading: Reading,
  tree: Mapping,
  gpuType: string,
  installs: boolean,
  { site }: LoadOptions,
): SlurmRequest {
  const { slurm = {} } = reading.config;
  const written = slurm.job_time ?? site.default_time_limit ?? "02:00:00";
  const limit = readTimeLimit(written, treeAt(tree, ["slurm", "job_time"]));
  if (typeof limit !== "number") reading.findings.error("slurm.job_time", limit.message);
  const filled = (name: "account" | "partition"): string | undefined => {
    const remedy = `set SLURM_${name.toUpperCase()}, or default_${name} in the site file`;
    const value = slurm[name];
    return value && reading.isFilled(`slurm.${name}`, value, remedy) ? value : undefined;
  };
  const own = readExtraArgs(reading);
  // Whether a cluster counts its GPUs is for the site to say.
  const countsGpus = site.use_gpus_per_node_directive ?? true;
  if (!countsGpus && /^gpu(:|$)/.test(own.gres ?? "")) delete own.gres;
  const directives = { ...slurmOptions(site.default_sbatch_directives), ...own };
  return {
    account: filled("account"),
    partition: filled("partition"),
    timeLimitSeconds: typeof limit === "number" ? limit : 0,
    directives,
    // pip must be root inside the container.
    srunOptions: installs ? { "container-remap-root": "" } : {},
    useGpusPerNode: countsGpus && !Object.keys(directives).some((name) => /^(gres|gpus.*)$/.test(name)),
    useSegment: (site.use_segment_sbatch_directive ?? true) && (slurm.set_segment ?? gpuType.startsWith("gb")),
    useExclusive: site.use_exclusive_sbatch_directive ?? !countsGpus,
  };
}

function readExtraArgs({ config, findings }: Reading): SlurmOptions {
  const options = (config.slurm?.extra_args ?? "").trim().split(/\s+(?=-)/);
  const entries = options.filter(Boolean).flatMap((option) => {
    const [, long, short = "", value = ""] = /^(?:--([\w-]+)|-(\w))[=\s]?\s*(.*)$/.exec(option) ?? [];
    const name = long ?? SHORT_OPTIONS[short];
    if (name) return [[name, value.replace(/^(["'])(.*)\1$/, "$2")]];
    findings.error("slurm.extra_args", `expected sbatch's long options, such as --gres=gpu:4; got ${option}`);
    return [];
  });
  return Object.fromEntries(entries);
}

function readMounts(reading: Reading, options: LoadOptions): MountRequest[] {
  const key = "environment.container_mount";
  const written = reading.config.environment?.container_mount ?? "";
  // Its placeholder stands for the folders that the config names, which are added below.
  const own = written.split(",").filter((each) => !/^\s*(<\w+>)?\s*$/.test(each));
  const mounts = [
    ...Object.entries(options.site.default_mounts ?? {}).map(([source, target]) => ({
      source: expand(reading, key, source, options),
      target,
    })),
    ...own.map((each) => {
      const [source = "", ...rest] = expand(reading, key, each.trim(), options).split(":");
      reading.isFilled(key, each);
      return { source, target: rest.join(":") || source };
    }),
  ];
  for (const folder of reading.folders) {
    if (!isUnder(folder, mounts) && /^\/./.test(folder)) mounts.push({ source: folder, target: folder });
  }
  return mounts;
}

function isUnder(path: string, mounts: MountRequest[]): boolean {
  return mounts.some(({ target }) => `${path}/`.startsWith(target.replace(/\/?(:.*)?$/, "/")));
}
