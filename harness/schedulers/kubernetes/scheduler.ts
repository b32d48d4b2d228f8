import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { writeFileAtomically } from "../../support/atomic-file.ts";
import type { Cluster, JobRequest, Scheduler, Submission } from "../scheduler.ts";
import { revokeFolder, STATE_FOLDER } from "../script/folder.ts";
import { finalReport } from "./final-report.ts";
import { Kubectl } from "./kubectl.ts";
import { manifestsAsYaml, renderManifests } from "./manifests.ts";
import { JOB_LABEL } from "./metadata.ts";
import { type Address, readNote, tryToNote, writeNote } from "./notes.ts";
import type { Manifest, Pod } from "./objects.ts";
import { PodOutput } from "./output.ts";
import { pollCluster } from "./poll.ts";
import { removeObjects, removeObjectsSync } from "./removal.ts";
import { addressOf, adoptions, creationFault, secretOf } from "./submission.ts";
import { UserSecrets } from "./user-secrets.ts";

const MANIFESTS_FILE = join(STATE_FOLDER, "manifests.yaml");
/** A Pod on a dead node never finishes terminating. */
const REMOVAL_PATIENCE_MS = 60_000;

/** Runs each job as a Job, or another kind of workload, through kubectl. Its id is its objects' name. */
export class KubernetesScheduler implements Scheduler {
  readonly #env: NodeJS.ProcessEnv;
  readonly #clusterName: string | undefined;
  readonly #kubectl: Kubectl;
  readonly #userSecrets: UserSecrets;
  #current: ReturnType<Kubectl["current"]> | undefined;

  constructor(env: NodeJS.ProcessEnv, clusterName?: string) {
    this.#env = env;
    this.#clusterName = clusterName;
    this.#kubectl = new Kubectl(env);
    this.#userSecrets = new UserSecrets(this.#kubectl);
  }

  async describe(): Promise<Cluster> {
    const { cluster } = await this.#here();
    const name = this.#clusterName ?? cluster;
    return { name, supportsSegment: true, startsContainers: true, remote: true, isolated: true };
  }

  async submit(job: JobRequest): Promise<Submission> {
    if (existsSync(join(job.dir, STATE_FOLDER, "claim", "revoked"))) {
      return { outcome: "refused", message: "this submission was given up and replaced" };
    }
    const manifests = renderManifests(job);
    const address = addressOf(job, await this.#here());
    const obstacle = await this.#userSecrets.obstacle(address);
    if (obstacle) return obstacle;
    writeFileAtomically(join(job.dir, MANIFESTS_FILE), manifestsAsYaml(manifests));
    writeNote(job, "address", address);

    // The workload comes last: whatever a crash leaves before it can never run, and `revoke` removes it.
    const workload = manifests.at(-1) as Manifest;
    const dependents = [secretOf(job, this.#env), ...manifests.slice(0, -1)];
    const create = ["create", "--validate=strict", "-f", "-", "-o", "jsonpath={.metadata.uid}"];
    const unprepared = creationFault(await this.#kubectl.run(address, create, dependents));
    const created = unprepared ? undefined : await this.#kubectl.run(address, create, [workload]);
    const fault = created ? creationFault(created) : unprepared;
    if (fault && created && fault.outcome === "unknown") return fault;
    if (fault) {
      await removeObjects(this.#kubectl, address, { keepsWorkload: true }).catch(() => {});
      return { ...fault, outcome: fault.outcome === "refused" ? "refused" : "deferred" };
    }
    if (created?.stdout) {
      const apply = ["apply", "--server-side", "--validate=false", "--field-manager=disagg-harness", "-f", "-"];
      await this.#kubectl.run(address, apply, adoptions(dependents, workload, created.stdout));
    }
    tryToNote(job, "memory", { nodes: [], createdAt: Date.now() });
    return { outcome: "accepted", jobId: address.name };
  }

  poll(jobs: JobHandle[]): Promise<Map<string, JobReport>> {
    return pollCluster(this.#kubectl, jobs);
  }

  async cancel(jobs: JobHandle[]): Promise<void> {
    await Promise.all(
      addressed(jobs).map(async ([job, address]) => {
        // The logs go with the Pods.
        await this.peek(job).catch(() => {});
        tryToNote(job, "cancelled", true);
        await removeObjects(this.#kubectl, address);
      }),
    );
  }

  cancelSync(jobs: JobHandle[]): void {
    for (const [job, address] of addressed(jobs)) {
      tryToNote(job, "cancelled", true);
      removeObjectsSync(this.#kubectl, address);
    }
  }

  seemsEnded(): boolean {
    return false;
  }

  async revoke(job: JobHandle): Promise<boolean> {
    // Without its ConfigMap, a workload that arrives late cannot start a container.
    for (const [, address] of addressed([job])) {
      if (readNote(job, "memory")?.startedAt !== undefined && (await this.poll([job])).has(job.name)) return false;
      await removeObjects(this.#kubectl, address);
    }
    return readNote(job, "memory")?.startedAt === undefined && revokeFolder(job.dir);
  }

  async peek(job: JobHandle): Promise<string> {
    const address = readNote(job, "address");
    if (!address || readNote(job, "final")) return job.dir;
    return (await this.#outputOf(job, address)).copyLogs();
  }

  async settle(job: JobHandle, ended: JobReport): Promise<JobReport | undefined> {
    const address = readNote(job, "address");
    if (!address) return ended;
    let final = readNote(job, "final");
    if (!final) {
      const report = await finalReport(job, await this.#outputOf(job, address), ended);
      if (!report) return undefined;
      final = { report, at: Date.now() };
      writeNote(job, "final", final);
    }
    await removeObjects(this.#kubectl, address);
    await this.#kubectl.output(address, ["delete", "pods", "-l", `${JOB_LABEL}=${address.name}`, "--wait=false"]);
    const isGone = Date.now() - final.at > REMOVAL_PATIENCE_MS || (await this.#podsOf(address)).length === 0;
    return isGone ? final.report : undefined;
  }

  async #outputOf(job: JobHandle, address: Address): Promise<PodOutput> {
    const [pods, secrets] = await Promise.all([this.#podsOf(address), this.#userSecrets.valuesFor(address)]);
    return new PodOutput(this.#kubectl, job, address, pods, secrets);
  }

  #podsOf(address: Address): Promise<Pod[]> {
    return this.#kubectl.list(address, ["pods", "-l", `${JOB_LABEL}=${address.name}`]);
  }

  #here(): ReturnType<Kubectl["current"]> {
    this.#current ??= this.#kubectl.current();
    return this.#current;
  }
}

function addressed(jobs: JobHandle[]): [JobHandle, Address][] {
  return jobs.flatMap((job) => {
    const address = readNote(job, "address");
    return address ? [[job, address] as [JobHandle, Address]] : [];
  });
}
