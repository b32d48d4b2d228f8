import { randomBytes } from "node:crypto";
import { nodeCount } from "../../model/plan.ts";
import type { CommandResult } from "../../support/command.ts";
import type { JobRequest, Submission } from "../scheduler.ts";
import { hasComputeDomain } from "./compute-domain.ts";
import { kindNameOf } from "./kinds.ts";
import type { Place } from "./kubectl.ts";
import { objectMetadata, objectName, settingsOf, ttlSeconds } from "./metadata.ts";
import type { Address } from "./notes.ts";
import type { Manifest } from "./objects.ts";
import { secretNames, TOKEN } from "./variables.ts";

// The request never reached the server, or was turned away for now.
const TEMPORARY =
  /exceeded quota|status unknown for quota|connection refused|was refused|no such host|TLS handshake|TooManyRequests|too many requests|failed calling webhook|failed to download openapi|Unauthorized|must be logged in/i;
const FINAL =
  /\((Forbidden|Invalid|BadRequest|NotFound|RequestEntityTooLarge)\)|is invalid|no matches for kind|denied the request|error validating/;

export function addressOf(job: JobRequest, { context, namespace }: Place): Address {
  const settings = settingsOf(job);
  const isSupervised = !job.plan.program;
  return {
    context,
    namespace: settings.namespace ?? namespace,
    name: objectName(job),
    kind: kindNameOf(job.plan),
    nodes: nodeCount(job.plan),
    isSupervised,
    ttlSeconds: ttlSeconds(job),
    hasComputeDomain: hasComputeDomain(job),
    secretsToHide: isSupervised ? [] : Object.values(settings.envSecret ?? {}),
  };
}

/** What became of `kubectl create`, or undefined if all that it was given now exists. */
export function creationFault({
  exitCode,
  stderr,
  notFound,
}: CommandResult): Exclude<Submission, { outcome: "accepted" }> | undefined {
  const complaints = stderr.split("\n").filter((line) => line.trim() && !/^Warning:|\(AlreadyExists\)/.test(line));
  if (exitCode === 0 || (complaints.length === 0 && stderr.includes("(AlreadyExists)"))) return undefined;
  const message = [
    ...new Set(complaints.map((line) => line.replace(/ error (when creating|validating) "STDIN":/, ""))),
  ].join("\n");
  if (TEMPORARY.test(message)) return { outcome: "deferred", message };
  return { outcome: notFound || FINAL.test(message) ? "refused" : "unknown", message };
}

/** Goes to kubectl's standard input, and nowhere else. */
export function secretOf(job: JobRequest, env: NodeJS.ProcessEnv): Manifest {
  const values = secretNames(job).map((name) => [name, job.env[name] ?? env[name] ?? ""]);
  const data = [...values, [TOKEN, randomBytes(24).toString("hex")]].map(([name, value = ""]) => [
    name,
    Buffer.from(value).toString("base64"),
  ]);
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: objectMetadata(job),
    immutable: true,
    data: Object.fromEntries(data),
  };
}

/** Patches by which these objects go with their workload, even if no harness is left to delete them. */
export function adoptions(dependents: Manifest[], { apiVersion, kind, metadata }: Manifest, uid: string): Manifest[] {
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid }];
  return dependents.map((each) => ({
    apiVersion: each.apiVersion,
    kind: each.kind,
    metadata: { name: each.metadata.name, ownerReferences },
  }));
}
