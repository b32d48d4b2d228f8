import { parseEdits } from "../config/edits.ts";
import { loadSettings, type SettingName, type Settings } from "../config/settings.ts";
import { loadSite, type Site } from "../config/site.ts";
import type { LoadOptions } from "../dialects/index.ts";
import { describeProblem } from "../model/problem.ts";

/** What every command starts from. */
export interface Project {
  cwd: string;
  env: NodeJS.ProcessEnv;
  settings: Settings;
  site: Site;
}

export function openProject(
  cwd: string,
  env: NodeJS.ProcessEnv,
  flags: Partial<Record<SettingName, unknown>>,
  warn: (message: string) => void,
): Project {
  const settings = loadSettings(cwd, env, flags, warn);
  // A malformed --set is the command's fault, and not each test's.
  parseEdits(settings.set, settings.unset, "");
  const { site, warnings } = loadSite(cwd, env);
  for (const warning of warnings) warn(describeProblem(warning));
  return { cwd, env, settings, site };
}

export function loadOptionsOf({ site, env, settings }: Project): LoadOptions {
  return { site, env, gpuType: settings.gpu_type, images: settings.image, set: settings.set, unset: settings.unset };
}
