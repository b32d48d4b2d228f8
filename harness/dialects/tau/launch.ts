import { basename, relative } from "node:path";
import { RELATIVE_PATH } from "../../config/catalogue/tau.ts";
import { plainData, textOf, treeAt } from "../../config/tree.ts";
import { parseDuration } from "../../support/duration.ts";
import { POD_FILES } from "../../support/pod-layout.ts";
import { ownScript, readScript, zipFolder } from "./payload.ts";
import { aliased, type Reading } from "./reading.ts";
import { SOURCE_FOLDER } from "./storage.ts";

export interface Launch {
  command: string[];
  env: Record<string, string>;
  files: Record<string, Buffer>;
  /** Ray's working directory, as a URI. */
  project?: string;
}

const ARCHIVE = "disagg-project.zip";
const TUNE_DRIVER = "disagg-tune.py";

export function readLaunch(reading: Reading, output: string | undefined): Launch {
  const { config, tree, findings, launcher } = reading;
  const { key, value: path = "" } = aliased(tree, "entrypoint");
  if (!path) {
    findings.error(key, "is required: an image's own command cannot be wrapped to collect its results");
    return { command: [], env: {}, files: {} };
  }
  if (launcher !== "python" && !path.endsWith(".py")) findings.error(key, `must be a .py file for ${launcher}`);
  if (reading.isRay) return rayLaunch(reading, key, path);

  const shipped = config.run?.source ? undefined : shipScript(reading, key, path);
  if (!shipped && !new RegExp(RELATIVE_PATH).test(path)) {
    findings.error(key, "must be a clean relative path inside run.source");
  }
  const { script = `${SOURCE_FOLDER}/${path}`, files = {}, content } = shipped ?? {};
  if (launcher === "torchrun") return { ...torchrun(reading, script), files };
  const shebang = /^#!(.*)/.exec(content?.toString("utf8", 0, 256) ?? "")?.[1];
  const isPython = config.execution?.launcher === "python";
  if (isPython && shebang !== undefined && !/python/.test(shebang)) {
    findings.error(key, "its first line names another interpreter than execution.launcher, which is python");
  } else if (content && !isPython && !shebang?.trim() && !path.endsWith(".py")) {
    findings.error(key, "is no .py file and has no #! line: add one");
  }
  const interpreter = isPython ? ["python3"] : ["bash", `${POD_FILES}/disagg-interpret.sh`];
  const profiler = profilerOf(reading, output);
  return {
    command: [...profiler.command, ...interpreter, script, ...flagsOf(reading)],
    env: profiler.env,
    files: { ...files, "disagg-interpret.sh": ownScript("interpret.sh") },
  };
}

function shipScript(reading: Reading, key: string, path: string) {
  const content = readScript(reading, key, path);
  const name = basename(path).replace(/[^\w.-]|^\./g, "_");
  return { script: `${POD_FILES}/${name}`, content, files: content ? { [name]: content } : {} };
}

function flagsOf({ tree }: Reading): string[] {
  const configs = treeAt(tree, ["execution", "configs"]);
  const entries = configs?.kind === "map" ? [...configs.entries] : [];
  return entries
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => (textOf(value) ? `--${name}=${textOf(value)}` : `--${name}`));
}

/** The first Pod is rank 0, and the one whose results are read. */
function torchrun(reading: Reading, script: string): Omit<Launch, "files"> {
  const { pods, config } = reading;
  const processes = config.execution?.processes_per_node ?? 1;
  const place =
    pods === 1 ? "--standalone" : `--nnodes=${pods} --node_rank="$DISAGG_NODE" --master_addr="$DISAGG_HOST_0"`;
  const start = `MASTER_ADDR="$DISAGG_HOST_0" exec python3 -m torch.distributed.run ${place} "$@"`;
  return {
    command: ["bash", "-c", start, "torchrun", `--nproc_per_node=${processes}`, ...flagsOf(reading), script],
    env: { MASTER_PORT: "29500", ...(pods * processes > 1 && { OMP_NUM_THREADS: "1" }) },
  };
}

function profilerOf({ config: { profiler = {} } }: Reading, output: string | undefined): Omit<Launch, "files"> {
  if (!profiler.mode) return { command: [], env: {} };
  const report = `${output}/profile/rank-0`;
  const seconds = (value: string | number) => Math.ceil(parseDuration(value) ?? 0);
  const window = Object.entries({ delay: seconds(profiler.warmup ?? 0), duration: seconds(profiler.duration ?? 120) });
  const bounds = window.flatMap(([name, value]) => (value > 0 ? `--${name}=${value}` : []));
  return {
    command:
      profiler.mode === "nsys"
        ? ["nsys", "profile", "--force-overwrite=true", "-o", report, ...bounds]
        : ["ncu", "--target-processes", "all", "-f", "-o", report],
    env: { TAU_PROFILE_MODE: profiler.mode, TAU_PROFILE_OUT: `${report}.${profiler.mode}-rep` },
  };
}

function rayLaunch(reading: Reading, key: string, path: string): Launch {
  const { config, tree, pods, gpus, launcher } = reading;
  const { execution = {} } = config;
  const folder = config.run?.working_dir;
  const { target, ...payload } = folder ? shipProject(reading, key, path, folder) : shipAlone(reading, key, path);
  const configs = treeAt(tree, ["execution", "configs"]);
  const json = configs?.kind === "map" ? JSON.stringify(plainData(configs)) : undefined;
  const workers = String(pods * Math.max(gpus, 1));
  const env = { TAU_DIST_BACKEND: gpus > 0 ? "nccl" : "gloo", TAU_NUM_WORKERS: workers, TAU_WORLD_SIZE: workers };
  if (launcher !== "ray-tune") {
    const command = ["python3", ...(folder ? ["-m"] : []), target];
    return { ...payload, command, env: { ...env, ...(json && { TAU_RAY_TRAIN_CONFIG_JSON: json }) } };
  }
  return {
    ...payload,
    command: ["python3", `${POD_FILES}/${TUNE_DRIVER}`],
    files: { ...payload.files, [TUNE_DRIVER]: ownScript("tune.py") },
    env: {
      ...env,
      [folder ? "TAU_TUNE_TRAIN_MODULE" : "TAU_TUNE_TRAIN_PATH"]: target,
      TAU_TUNE_METRIC: execution.metric ?? "",
      TAU_TUNE_MODE: execution.mode ?? "min",
      TAU_TUNE_NUM_SAMPLES: String(execution.num_samples ?? 1),
      TAU_TUNE_MAX_CONCURRENT_TRIALS: String(execution.max_concurrent_trials ?? 1),
      TAU_TUNE_PARAM_SPACE: json ?? "{}",
    },
  };
}

type Shipped = Pick<Launch, "files" | "project"> & { target: string };

function shipAlone(reading: Reading, key: string, path: string): Shipped {
  const { script, files } = shipScript(reading, key, path);
  return { target: script, files };
}

/** Ray unpacks it at a path of its own choosing, so the entrypoint runs as a module. */
function shipProject(reading: Reading, key: string, path: string, folder: string): Shipped {
  const inside = relative(folder, path);
  const archive = zipFolder(reading, folder);
  if (inside.startsWith("../")) reading.findings.error(key, "must be inside run.working_dir");
  else if (archive && !archive.names.includes(inside)) {
    reading.unfilled.push({ key, message: `${path} does not exist, or run.working_dir_excludes leaves it out` });
  }
  return {
    target: inside.replace(/\.py$/, "").replaceAll("/", "."),
    files: archive?.names.includes(inside) ? { [ARCHIVE]: archive.zip } : {},
    project: `file://${POD_FILES}/${ARCHIVE}`,
  };
}
