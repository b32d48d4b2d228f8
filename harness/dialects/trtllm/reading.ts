import { dirname } from "node:path";
import { integerOf } from "../../backends/options.ts";
import type { Findings } from "../../config/findings.ts";
import { SecretKeeper } from "../../config/secrets.ts";
import { type ConfigMap, type ConfigValue, isConfigMap } from "../../model/config-value.ts";
import type { Env } from "../../model/job.ts";
import type { Config, MODES } from "./catalogue.ts";
import { PLACEHOLDER } from "./fill.ts";

export type Side = "ctx" | "gen";

/** One checked and filled config, with what its parts need to know of each other. */
export class Reading {
  readonly config: Config;
  readonly findings: Findings;
  readonly mode: (typeof MODES)[number];
  /** The roles that start. */
  readonly sides: Side[];
  /** Chosen by an ID of the harness that came after the launcher. */
  readonly isPerfSanity: boolean;
  readonly secrets = new SecretKeeper();
  readonly unfilled: { key: string; message: string }[] = [];
  readonly files: { key: string; path: string }[] = [];
  /** Folders that the job's own paths lie in. */
  readonly folders: string[] = [];

  constructor(config: Config, findings: Findings) {
    this.config = config;
    this.findings = findings;
    this.mode = config.benchmark?.mode ?? "e2e";
    this.sides = this.mode === "ctx_only" ? ["ctx"] : this.mode === "gen_only_no_context" ? ["gen"] : ["ctx", "gen"];
    this.isPerfSanity = config.benchmark?.rules === "perf_sanity";
  }

  /** Whether the value is real. If not, the job cannot be submitted, and `remedy` says what to do. */
  isFilled(key: string, value: string, remedy = "give it a value"): boolean {
    const [placeholder] = PLACEHOLDER.exec(value) ?? [];
    if (placeholder === undefined) return true;
    const usual = { "<repo_path>": "set REPO_DIR", "<hf_home_path>": "set HF_HOME_DIR" }[placeholder];
    const message = `${placeholder} is not filled in: ${usual ?? remedy}`;
    if (!this.unfilled.some((each) => each.key === key)) this.unfilled.push({ key, message });
    return false;
  }

  /** A file of the host, whose folder is then mounted. */
  file(key: string, path: string, remedy?: string): string {
    if (!this.isFilled(key, path, remedy)) return path;
    this.folders.push(dirname(path));
    this.files.push({ key, path });
    return path;
  }

  /** `fill` has made a map of it. */
  env(key: string, variables: string | Record<string, string> | undefined): Env {
    if (typeof variables !== "object") return {};
    for (const [name, value] of Object.entries(variables)) {
      if (!/^[A-Za-z_]\w*$/.test(name)) this.findings.error(key, "has a name that is no variable's");
      this.isFilled(`${key}.${name}`, value);
    }
    return this.secrets.env(variables);
  }

  engineOption(side: Side, ...path: string[]): ConfigValue | undefined {
    const root: ConfigValue | undefined = this.config.worker_config?.[side] as ConfigMap | undefined;
    const step = (value: ConfigValue | undefined, key: string) => (isConfigMap(value) ? value[key] : undefined);
    return path.reduce(step, root) ?? undefined;
  }

  engineCount(side: Side, ...path: string[]): number | undefined {
    const value = this.engineOption(side, ...path);
    const count = integerOf(value);
    if (value !== undefined && (count === undefined || count < 0)) {
      this.findings.error(["worker_config", side, ...path].join("."), "expected a whole number");
    }
    return count;
  }

  servers(side: Side): number {
    return this.mode === "ctx_only" ? 1 : (this.config.hardware?.[`num_${side}_servers`] ?? 0);
  }

  /** Of one worker. Expert parallelism adds none. */
  ranks(side: Side): number {
    const sizes = ["tensor", "pipeline", "context"].map((kind) => this.engineCount(side, `${kind}_parallel_size`) ?? 1);
    return sizes.reduce((product, size) => product * size);
  }

  /** The ranks of one worker that each schedule requests of their own. */
  dataParallelRanks(side: Side): number {
    const isParallel = this.engineOption(side, "enable_attention_dp") === true;
    return isParallel ? (this.engineCount(side, "tensor_parallel_size") ?? 1) : 1;
  }

  get sendsLoad(): boolean {
    return this.config.benchmark?.enable_benchmark !== false && !this.config.benchmark?.only_run_accuracy;
  }

  get lengths(): { isl: number; osl: number } {
    const { benchmark, sequence } = this.config;
    return {
      isl: benchmark?.input_length ?? sequence?.input_length ?? 1024,
      osl: this.mode === "ctx_only" ? 1 : (benchmark?.output_length ?? sequence?.output_length ?? 1024),
    };
  }

  /** As written: for each gen server. */
  get concurrencies(): number[] {
    const written = this.config.benchmark?.concurrency_list ?? [];
    const all = typeof written === "string" ? (written.match(/\d+/g) ?? []).map(Number) : [written].flat();
    return this.isPerfSanity && this.mode === "gen_only" ? all.slice(0, 1) : all;
  }
}
