import type { LogWatch } from "../model/log-watch.ts";
import type { Cause } from "../model/verdict.ts";
import { hintFor, messageFor } from "./classes.ts";
import { logsAt } from "./logs.ts";
import { type Rules, rankOf } from "./rule.ts";
import { CLUSTER_RULES } from "./rules/cluster.ts";
import { AFTERMATH, CRASHES, GRAVE_CLASSES, RAISED, RECOVERY, REMARKED } from "./rules/dying.ts";
import { ENGINE_RULES } from "./rules/engine.ts";
import { GPU_RULES } from "./rules/gpu.ts";
import { HARMLESS } from "./rules/harmless.ts";
import { NETWORK_RULES } from "./rules/network.ts";
import { logScanner } from "./scan-log.ts";
import { readSiteRules } from "./site-rules.ts";
import type { Finding } from "./story.ts";

export { hintFor } from "./classes.ts";
export type { Rules } from "./rule.ts";
export { STOP_MARKER } from "./story.ts";

/** A process reports these when the trouble is another's. */
const SECOND_HAND = ["collective", "kv_transfer", "discovery"];

/** The built-in rules, after those of a site's YAML file. */
export function loadRules(siteFile?: string): Rules {
  const site = siteFile === undefined ? { rules: [], harmless: [] } : readSiteRules(siteFile);
  return {
    rules: [...site.rules, ...CLUSTER_RULES, ...GPU_RULES, ...NETWORK_RULES, ...ENGINE_RULES],
    harmless: [...site.harmless, ...HARMLESS],
  };
}

/** The root cause in a job's logs. Paths are files or folders, the likelier culprits first; missing ones are skipped. */
export async function triage(paths: string[], rules: Rules): Promise<Cause> {
  const scan = logScanner(rules);
  let best: Finding | undefined;
  for (const file of await logsAt(paths)) {
    const finding = await scan(file);
    if (finding && (!best || rankAcrossLogs(finding) < rankAcrossLogs(best))) best = finding;
  }
  if (!best) return { class: "none", message: "The logs show nothing wrong" };
  const { rule, evidence } = best;
  return { class: rule.class, message: messageFor(rule.class), evidence, hint: rule.hint ?? hintFor(rule.class) };
}

/** The same rules, as the job's own log watch applies them. */
export function watchPatterns({ rules, harmless }: Rules): LogWatch {
  const fatal = rules.filter((rule) => rule.fatal).map((rule) => rule.pattern);
  const grave = rules.filter((rule) => !rule.fatal && rule.weight !== "error" && GRAVE_CLASSES.includes(rule.class));
  const lines = [...grave.map((rule) => rule.pattern), ...CRASHES];
  return {
    fatal,
    harmless,
    grave: { lines, raised: RAISED, remarked: REMARKED, aftermath: AFTERMATH, recovery: RECOVERY },
  };
}

/** Nodes' clocks differ and many lines have no time, so logs cannot be merged in order. */
function rankAcrossLogs({ rule }: Finding): number {
  return rankOf(rule.weight) + (SECOND_HAND.includes(rule.class) ? 0.5 : 0);
}
