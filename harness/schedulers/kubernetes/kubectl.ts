import { spawnSync } from "node:child_process";
import { type CommandResult, runCommand } from "../../support/command.ts";
import { InputError } from "../../support/errors.ts";

/** Kept with each job, so that a later `kubectl config use-context` cannot make it seem lost. */
export interface Place {
  context: string;
  namespace: string;
}

/** kubectl, with the user's own kubeconfig and credential plugins. */
export class Kubectl {
  readonly #env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  /** Asks no server. */
  async current(): Promise<Place & { cluster: string }> {
    const result = await runCommand("kubectl", ["config", "view", "--minify", "-o", "json"], { env: this.#env });
    if (result.notFound) {
      throw new InputError("kubectl is not on PATH. Install it, or rehearse on this machine with --simulate.");
    }
    if (result.exitCode !== 0)
      throw new InputError(`kubectl names no cluster (set KUBECONFIG): ${result.stderr.trim()}`);
    const [{ name, context }] = JSON.parse(result.stdout).contexts;
    return { context: name, namespace: context.namespace || "default", cluster: context.cluster };
  }

  run(place: Place, args: string[], input?: object[]): Promise<CommandResult> {
    return runCommand("kubectl", [...placeFlags(place), ...args], {
      env: this.#env,
      input: input && JSON.stringify({ apiVersion: "v1", kind: "List", items: input }),
    });
  }

  /** Throws what kubectl said, if it failed. */
  async output(place: Place, args: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.run(place, args);
    if (exitCode !== 0) throw new Error(stderr.trim().split("\n").at(-1));
    return stdout;
  }

  async list<Item>(place: Place, args: string[]): Promise<Item[]> {
    return JSON.parse(await this.output(place, ["get", ...args, "-o", "json"])).items;
  }

  runSync(place: Place, args: string[]): void {
    spawnSync("kubectl", [...placeFlags(place), ...args], { env: this.#env, stdio: "ignore", timeout: 5000 });
  }
}

function placeFlags({ context, namespace }: Place): string[] {
  return [`--context=${context}`, `--namespace=${namespace}`];
}
