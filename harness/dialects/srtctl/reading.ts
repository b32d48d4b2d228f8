import { resolve } from "node:path";
import type { Recipe } from "../../config/catalogue/recipe.ts";
import type { Findings } from "../../config/findings.ts";
import { SecretKeeper } from "../../config/secrets.ts";
import type { Site } from "../../config/site.ts";
import { expandVariables } from "../../config/variables.ts";
import type { ConfigMap } from "../../model/config-value.ts";
import { isFabricType } from "../../model/fabric.ts";
import type { Env } from "../../model/job.ts";
import { Images } from "../images.ts";
import type { LoadOptions } from "../options.ts";

type EngineSettings = Exclude<Recipe["engine"], string | undefined>;

/** One checked recipe, in the spelling of schema 2, with what it takes to resolve its values. */
export class Reading {
  readonly recipe: Recipe;
  readonly findings: Findings;
  readonly site: Site;
  readonly variables: NodeJS.ProcessEnv;
  readonly images: Images;
  readonly secrets = new SecretKeeper();
  readonly isSchema2: boolean;
  readonly engine: EngineSettings & Required<Pick<EngineSettings, "type">>;

  constructor(recipe: Recipe, findings: Findings, { site, env, images }: LoadOptions) {
    this.recipe = recipe;
    this.findings = findings;
    this.site = site;
    this.variables = env;
    this.images = new Images(site.containers ?? {}, images);
    this.isSchema2 = recipe.schema === 2;
    const type = isFabricType(recipe.benchmark?.type) ? "none" : "sglang";
    this.engine = { type, ...(recipe.engine as EngineSettings | undefined) };
  }

  /** An engine that srtctl has too. */
  get isSrtctlEngine(): boolean {
    return this.engine.type !== "simulator" && this.engine.type !== "none";
  }

  env(key: string, variables: Record<string, string> = {}): Env {
    for (const [name, value] of Object.entries(variables)) {
      if (!/^[A-Za-z_]\w*$/.test(name))
        this.findings.error(key, `${JSON.stringify(name.split(/[=:]/)[0])} is not a variable's name`);
      else if (value.includes("\0")) this.findings.error(`${key}.${name}`, "a variable cannot hold a NUL character");
    }
    return this.secrets.env(variables);
  }

  options<T extends ConfigMap | undefined>(map: T): T {
    return (map && this.secrets.options(map)) as T;
  }

  expand(key: string, text: string): string {
    return expandVariables(text, this.variables, (name) =>
      this.findings.warn(key, `$${name} is not set, and stays as written`),
    );
  }

  /** srtctl runs in its checkout, so that is where a relative path starts. */
  hostPath(key: string, written: string): string {
    const path = this.expand(key, written);
    return /^[{$]/.test(path) ? path : resolve(this.site.srtctl_root ?? "", path);
  }

  image(key: string, written: string): string;
  image(key: string, written: string | undefined): string | undefined;
  image(key: string, written: string | undefined): string | undefined {
    if (!written) return undefined;
    const image = this.expand(key, this.images.resolve(written));
    return /^\.\.?\//.test(image) ? resolve(this.site.srtctl_root ?? "", image) : image;
  }

  /** Warns of each of these keys that the section sets. */
  ignore(key: string, section: object | undefined, names: readonly string[], why: string): void {
    for (const name of names) {
      const value = (section as Record<string, unknown> | undefined)?.[name];
      if (value !== undefined && value !== false)
        this.findings.warn(key ? `${key}.${name}` : name, `has no effect: ${why}`);
    }
  }
}
