import { accessSync, constants, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { describe, it } from "vitest";

/** What `scripts/install-services` fills. */
const SERVICES_DIR =
  process.env.TEST_SERVICES_DIR ||
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "disagg-harness", "services");
const SHARED_LAB_DIR = process.env.SLURM_LAB_DIR || join(tmpdir(), `slurm-lab.${process.getuid?.()}`);
export const KUBE_LAB_DIR = process.env.KUBE_LAB_DIR || join(tmpdir(), `kube-lab.${process.getuid?.()}`);
const LAB_SCRIPT = fileURLToPath(new URL("../../scripts/slurm-lab", import.meta.url));
const SYSTEM_PATH = [process.env.PATH, "/usr/sbin"].join(delimiter);

/** A model folder with a tokenizer, a chat template and no weights. */
export const TOKENIZER_DIR = join(SERVICES_DIR, "tokenizer");
/** The same model with its weights, for `llama-server`. */
export const GGUF_MODEL = join(SERVICES_DIR, "model", "model.gguf");

/** The folder of a newer `node`, `npm` and `npx`. */
export const NODE24_BIN = join(SERVICES_DIR, "node24", "bin");

const VENVS = ["dynamo", "sglang-router", "aiperf", "lm-eval"] as const;

const PRESENT = {
  slurm: () => isLabUp(SHARED_LAB_DIR),
  kubernetes: () => isKubeLabUp() && isOnPath("bwrap"),
  dynamo: () => isInstalled("dynamo") && isOnPath("etcd") && isOnPath("nats-server"),
  aiperf: () => isInstalled("aiperf"),
  "sglang-router": () => isInstalled("sglang-router"),
  "lm-eval": () => isInstalled("lm-eval"),
  tokenizer: () => isInstalled("tokenizer"),
  "llama-cpp": () => isInstalled("llama-cpp") && isInstalled("model"),
  minio: () => isInstalled("minio"),
  nginx: () => isOnPath("nginx"),
  "node-exporter": () => isOnPath("prometheus-node-exporter"),
  chromium: () => isOnPath("chromium"),
  actionlint: () => isInstalled("actionlint"),
  node24: () => isInstalled("node24"),
  // Only a machine that has installed services is taken to have a package registry within reach.
  registry: () => process.env.REQUIRE_SERVICES === "1" || existsSync(SERVICES_DIR),
  shellcheck: () => isOnPath("shellcheck"),
};

export type Service = keyof typeof PRESENT;

/** A suite that needs services. Without one it skips, saying so, or fails under REQUIRE_SERVICES=1. */
export function describeWith(services: Service[], name: string, suite: () => void): void {
  const absent = services.filter((service) => !PRESENT[service]());
  if (absent.length === 0) {
    describe(name, suite);
    return;
  }
  const remedy =
    { slurm: "scripts/slurm-lab up", kubernetes: "scripts/kube-lab up" }[absent.join()] ?? "scripts/install-services";
  const reason = `needs ${absent.join(", ")} (run ${remedy})`;
  it(name, ({ skip }) => {
    if (process.env.REQUIRE_SERVICES === "1") throw new Error(`REQUIRE_SERVICES=1, and this test ${reason}`);
    console.warn(`Skipped "${name}": ${reason}`);
    skip(reason);
  });
}

/**
 * Variables that put these services within reach of a command and of the jobs it submits.
 * `python3` is that of the first Python service in the list.
 */
export function serviceEnv(services: Service[], lab: Lab = sharedLab): Record<string, string> {
  const venvs = services.filter((service) => VENVS.some((venv) => venv === service));
  const slurm = services.includes("slurm");
  const folders = [...(slurm ? [join(lab.dir, "bin")] : []), ...venvs.map((venv) => join(SERVICES_DIR, venv, "bin"))];
  return {
    PATH: [...folders, join(SERVICES_DIR, "bin"), SYSTEM_PATH].join(delimiter),
    ...(slurm && { SLURM_LAB_DIR: lab.dir, SLURM_CONF: join(lab.dir, "etc", "slurm.conf") }),
    ...(services.includes("kubernetes") && { KUBECONFIG: join(KUBE_LAB_DIR, "kubeconfig") }),
    HF_HUB_DISABLE_TELEMETRY: "1",
    DO_NOT_TRACK: "1",
  };
}

export class Lab {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  get nodes(): number {
    return Number(readFileSync(join(this.dir, ".slurm-lab"), "utf8"));
  }

  /** Runs a verb of scripts/slurm-lab, such as ("stop", "node2") or ("freeze"). */
  async control(...args: string[]): Promise<string> {
    return (await execa(LAB_SCRIPT, args, { env: { SLURM_LAB_DIR: this.dir } })).stdout;
  }

  /** Runs a Slurm command, such as ("squeue", "-h"). */
  async slurm(command: string, ...args: string[]): Promise<string> {
    return (await execa(command, args, { env: serviceEnv(["slurm"], this) })).stdout;
  }
}

/** The lab that `scripts/slurm-lab up` started. */
export const sharedLab = new Lab(SHARED_LAB_DIR);

/** Runs `use` on a lab of its own, for a test that needs other slurm.conf lines. Starting one takes 10 s or more. */
export async function withOwnLab<T>(options: { nodes: number; conf?: string }, use: (lab: Lab) => Promise<T>) {
  const lab = new Lab(mkdtempSync(join(tmpdir(), "slurm-lab-")));
  try {
    await execa(LAB_SCRIPT, ["up", lab.dir, String(options.nodes)], { env: { SLURM_LAB_CONF: options.conf ?? "" } });
    return await use(lab);
  } finally {
    await lab.control("down");
    rmSync(lab.dir, { recursive: true, force: true });
  }
}

function isLabUp(dir: string): boolean {
  try {
    const [pid] = readFileSync(join(dir, "hosts", "head"), "utf8").split(" ");
    return existsSync(`/proc/${pid}/root/run/slurm-lab`);
  } catch {
    return false;
  }
}

function isKubeLabUp(): boolean {
  const file = join(KUBE_LAB_DIR, "etcd.pid");
  return existsSync(file) && existsSync(`/proc/${readFileSync(file, "utf8").split(" ")[0]}`);
}

function isInstalled(name: string): boolean {
  return existsSync(join(SERVICES_DIR, name, ".installed"));
}

function isOnPath(program: string): boolean {
  return pathOf(program) !== undefined;
}

export function pathOf(program: string): string | undefined {
  const paths = SYSTEM_PATH.split(delimiter).map((folder) => join(folder, program));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
