import type { PodSettings } from "../../model/pods.ts";
import { messageOf } from "../../support/errors.ts";
import type { Finding } from "../finding.ts";
import { COMPUTE_DOMAINS } from "./compute-domain.ts";
import { Kubectl, type Place } from "./kubectl.ts";

/** Where backoffLimitPerIndex is on by default. */
const OLDEST_MINOR = 29;
const NEEDED = [
  ...["create", "list", "delete"].map((verb) => [verb, "jobs.batch"]),
  ...["services", "configmaps", "secrets"].flatMap(toOwn),
  ["list", "pods"],
  // kubectl reads a Pod before its log.
  ["get", "pods"],
  ["delete", "pods"],
  ["get", "pods", "--subresource=log"],
  ["list", "events"],
];

/** Whether jobs could run with these settings. It creates nothing. */
export async function examineKubernetes(env: NodeJS.ProcessEnv, settings: PodSettings): Promise<Finding[]> {
  const kubectl = new Kubectl(env);
  let place: Place;
  let version: { gitVersion: string; minor: string };
  try {
    const current = await kubectl.current();
    place = { context: current.context, namespace: settings.namespace ?? current.namespace };
    version = JSON.parse(await kubectl.output(place, ["get", "--raw", "/version"]));
  } catch (error) {
    return [{ check: "kubernetes", level: "error", message: messageOf(error) }];
  }
  const isOld = Number.parseInt(version.minor, 10) < OLDEST_MINOR;
  const server = `${version.gitVersion} in context ${place.context}${isOld ? `, but 1.${OLDEST_MINOR} or later is needed` : ""}`;
  const secrets = [
    ...Object.values(settings.envSecret ?? {}).map(({ secret }) => secret),
    ...(settings.imagePullSecrets ?? []),
  ];
  const makesDomains = settings.imex !== undefined && !settings.imex.claimTemplate;
  const named: [check: string, resource: string, name: string | undefined][] = [
    ["namespace", "namespaces", place.namespace],
    ["queue", "localqueues.kueue.x-k8s.io", settings.queue],
    ["priority class", "priorityclasses", settings.podPriorityClass],
    ["data claim", "persistentvolumeclaims", settings.dataPvc],
    ["result claim", "persistentvolumeclaims", settings.resultPvc],
    ["GPU claim template", "resourceclaimtemplates", settings.gpuClaimTemplate],
    ["IMEX claim template", "resourceclaimtemplates", settings.imex?.claimTemplate],
    ["IMEX driver", "customresourcedefinitions", makesDomains ? COMPUTE_DOMAINS : undefined],
    ["service account", "serviceaccounts", settings.serviceAccount],
    ...[...new Set(secrets)].map((name): [string, string, string] => ["secret", "secrets", name]),
  ];
  const existing = named.flatMap(([check, resource, name]) =>
    name ? exists(kubectl, place, check, resource, name) : [],
  );
  return [
    { check: "kubernetes", level: isOld ? "error" : "ok", message: server },
    await permissions(kubectl, place, [...NEEDED, ...(makesDomains ? toOwn(COMPUTE_DOMAINS) : [])]),
    ...(await Promise.all(existing)),
  ];
}

function toOwn(resource: string): string[][] {
  return ["create", "patch", "delete"].map((verb) => [verb, resource]);
}

async function permissions(kubectl: Kubectl, place: Place, needed: string[][]): Promise<Finding> {
  const answers = await Promise.all(needed.map((action) => kubectl.run(place, ["auth", "can-i", ...action])));
  const denied = needed.filter((_, index) => answers[index]?.exitCode !== 0).map((action) => action.join(" "));
  return denied.length > 0
    ? { check: "permissions", level: "error", message: `in ${place.namespace} you may not: ${denied.join(", ")}` }
    : { check: "permissions", level: "ok", message: `you may run jobs in ${place.namespace}` };
}

async function exists(kubectl: Kubectl, place: Place, check: string, resource: string, name: string): Promise<Finding> {
  const { exitCode, stderr } = await kubectl.run(place, ["get", resource, name, "-o", "name"]);
  if (exitCode === 0) return { check, level: "ok", message: name };
  if (stderr.includes("(Forbidden)")) return { check, level: "warning", message: `${name} (you may not look it up)` };
  return { check, level: "error", message: `${name}: ${stderr.trim()}` };
}
