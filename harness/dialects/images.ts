import type { Findings } from "../config/findings.ts";
import { didYouMean } from "../support/nearest.ts";

/** The site's image aliases, with `--image [ALIAS=]REF` over them. */
export class Images {
  /** Whether `--image` changed any image that was asked for. */
  replaced = false;
  /** From an `--image` with no alias. */
  readonly forModel: string | undefined;
  readonly #aliases: Map<string, string>;
  readonly #overrides = new Map<string, string>();
  readonly #asked = new Set<string>();

  constructor(aliases: Record<string, string>, flags: string[]) {
    this.#aliases = new Map(Object.entries(aliases));
    for (const flag of flags) {
      const [, alias, reference = flag] = /^([^=/.][^=]*)=(.*)$/s.exec(flag) ?? [];
      if (alias === undefined) this.forModel = reference;
      else this.#overrides.set(alias, reference);
    }
  }

  /** Gives the model's replacement to whatever else names the same image. */
  useForModel(written: string): void {
    if (this.forModel !== undefined && !this.#overrides.has(written)) this.#overrides.set(written, this.forModel);
  }

  isAlias(name: string): boolean {
    return this.#aliases.has(name);
  }

  isReplaced(name: string): boolean {
    return this.#overrides.has(name);
  }

  resolve(written: string): string {
    this.#asked.add(written);
    this.replaced ||= this.isReplaced(written);
    const name = this.#overrides.get(written) ?? written;
    return this.#aliases.get(name) ?? name;
  }

  /** Call it last. A mistyped alias must not let last night's image pass for tonight's. */
  check(findings: Findings): void {
    for (const [alias, reference] of this.#overrides) {
      if (reference.trim() === "") findings.error("model.container", "--image was given no image");
      if (this.#asked.has(alias) || this.isAlias(alias)) continue;
      const known = [...this.#aliases.keys(), ...this.#asked];
      const message = `--image: ${alias} is neither an alias of the site nor an image of this config.`;
      // An image's full name may well be that of another config in the list.
      findings[/[/:]/.test(alias) ? "warn" : "error"]("model.container", message + didYouMean(alias, known));
    }
  }
}
