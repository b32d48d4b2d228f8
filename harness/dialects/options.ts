import type { Site } from "../config/site.ts";

export interface LoadOptions {
  site: Site;
  env: NodeJS.ProcessEnv;
  /** Each `--image`, as `[ALIAS=]REF`. */
  images: string[];
  /** Each `--set`, as `KEY=VALUE`. */
  set: string[];
  unset: string[];
}
