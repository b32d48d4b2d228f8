import type { Scalar, Tree } from "../config/tree.ts";
import { parseYaml } from "../config/yaml.ts";
import type { Case } from "../model/case.ts";
import { type LaunchPlan, stepsOf } from "../model/plan.ts";
import { refsIn } from "../model/text.ts";
import type { Difference } from "../model/verdict.ts";
import { type Definition, digestOf, type SeriesName } from "../store/history-record.ts";
import { redact } from "../support/redact.ts";
import { isSecret, mentionsSecret } from "../support/secrets.ts";

/** All that a test's series is keyed by, besides its ID. The GPU is in the case's own key. */
export function seriesKeyOf(testCase: Case, plan: LaunchPlan, cluster: string): Record<string, string> {
  const client = stepsOf(plan).find((step) => step.name === plan.expects[0]?.step);
  const isBuiltIn = refsIn(client?.argv).some((ref) => ref.ref === "agent");
  return { cluster, client: isBuiltIn ? "built-in" : testCase.job.workloads.benchmark.type, ...testCase.seriesKey };
}

export function seriesNameOf(id: string, key: Record<string, string>): SeriesName {
  return { id, cluster: key.cluster ?? "", series: digestOf([id, key]) };
}

export function definitionOf(testCase: Case, key: Record<string, string>, secrets: string[]): Definition {
  const config = flatten(parseYaml(testCase.source.resolved, testCase.id).tree, "");
  // Limits and waivers explain no change in a figure.
  const telling = config.filter(([name]) => !/^(thresholds|test|resilience)\b/.test(name));
  return { series: withoutSecrets(key, secrets), config: withoutSecrets(Object.fromEntries(telling), secrets) };
}

/** A value that may hold a credential, such as a command that names one, leaves only a mark that changes with it. */
export function withoutSecrets(values: Record<string, string>, secrets: string[]): Record<string, string> {
  const entries = Object.entries(values).map(([key, value]) => {
    const isRisky =
      isSecret(key.split(".").at(-1) ?? "", value) ||
      mentionsSecret(value) ||
      /\bBearer |:\/\/[^\s/@]+@/i.test(value) ||
      redact(value, secrets) !== value;
    return [key, isRisky ? `[hidden ${digestOf(value).slice(0, 4)}]` : value];
  });
  return Object.fromEntries(entries);
}

function flatten(tree: Tree, key: string): [string, string][] {
  const spelt = ({ plain, value }: Scalar): string => plain ?? String(value);
  if (tree.kind === "scalar") return [[key, spelt(tree)]];
  if (tree.kind === "list" && tree.items.every((item) => item.kind === "scalar")) {
    return [[key, `[${tree.items.map(spelt).join(", ")}]`]];
  }
  const children = tree.kind === "map" ? [...tree.entries] : [...tree.items.entries()];
  return children.flatMap(([name, child]) => flatten(child, key ? `${key}.${name}` : String(name)));
}

type Flat = Record<string, string>;

/** All that may explain why two runs of one series differ, the likeliest first. */
export function comparableFacts(run: { identity: Flat; config: Flat; labels: Flat; nodes: string[] }): Flat {
  const under = (kind: string, values: Flat): Flat =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [`${kind} ${key}`, value]));
  const nodes = run.nodes.toSorted().join(", ");
  return { ...run.identity, ...under("config", run.config), ...under("label", run.labels), nodes };
}

/** The keys whose values differ. */
export function differences(before: Flat, after: Flat): Difference[] {
  const keys = [...new Set([...Object.keys(after), ...Object.keys(before)])];
  return keys.flatMap((key) =>
    before[key] === after[key] ? [] : { key, before: before[key] ?? null, after: after[key] ?? null },
  );
}
