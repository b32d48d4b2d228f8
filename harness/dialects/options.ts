import type { Site } from "../config/site.ts";

export interface LoadOptions {
  site: Site;
  env: NodeJS.ProcessEnv;
  /** The `gpu_type` setting. */
  gpuType?: string;
  /** Each `--image`, as `[ALIAS=]REF`. */
  images: string[];
  /** Each `--set`, as `KEY=VALUE`. */
  set: string[];
  unset: string[];
  /** A test whose ID does not match is only named: it has no case, and no errors. */
  only?: RegExp;
  /** For cases that are about to be stored, and then kept all night. */
  isCompact?: boolean;
}
