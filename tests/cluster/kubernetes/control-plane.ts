import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { execa } from "execa";
import { until } from "../../schedulers/jobs.ts";
import { CHECKOUT } from "../../support/project.ts";
import { KUBE_LAB_DIR, serviceEnv } from "../../support/services.ts";

const labConfig = () => JSON.parse(readFileSync(join(KUBE_LAB_DIR, "kubeconfig"), "utf8"));

/** Runs a verb of scripts/kube-lab. */
export const controlLab = (verb) => execa(join(CHECKOUT, "scripts/kube-lab"), [verb, KUBE_LAB_DIR]);

/** One request to the lab's API server, as its administrator. A PATCH is a merge patch. */
export function api(method, path, body = undefined) {
  const { clusters, users } = labConfig();
  const { server, "certificate-authority": authority } = clusters[0].cluster;
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const payload = body === undefined ? "" : JSON.stringify(body);
  const headers = {
    authorization: `Bearer ${users[0].user.token}`,
    "content-type": type,
    "content-length": Buffer.byteLength(payload),
  };
  return new Promise((resolve, reject) => {
    const sent = request(server + path, { method, headers, ca: readFileSync(authority) }, (response) => {
      response.toArray().then((chunks) => {
        const text = Buffer.concat(chunks).toString();
        if (response.statusCode < 300) resolve(JSON.parse(text));
        else reject(Object.assign(new Error(`${method} ${path}: ${text}`), { status: response.statusCode }));
      }, reject);
    });
    sent.on("error", reject).end(payload);
  });
}

/** A new namespace, with a kubeconfig that has it as the default. */
export async function createNamespace(labels = {}) {
  const name = `test-${randomBytes(4).toString("hex")}`;
  const core = `/api/v1/namespaces/${name}`;
  await api("POST", "/api/v1/namespaces", { metadata: { name, labels } });
  await until(() => api("GET", `${core}/serviceaccounts/default`).catch(() => undefined));
  const config = labConfig();
  config.contexts[0].context.namespace = name;
  const kubeconfig = join(KUBE_LAB_DIR, `${name}.kubeconfig`);
  writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });
  const pathOf = (kind) => (kind === "jobs" ? `/apis/batch/v1/namespaces/${name}/jobs` : `${core}/${kind}`);
  const list = async (kind) => (await api("GET", pathOf(kind))).items;
  return {
    name,
    pathOf,
    list,
    /** For kubectl and the harness. */
    env: { ...serviceEnv(["kubernetes"]), KUBECONFIG: kubeconfig, KUBECACHEDIR: join(KUBE_LAB_DIR, "cache") },
    /** All that a job could leave behind, as `kind/name`. */
    async leftovers() {
      const kinds = ["jobs", "pods", "services", "configmaps", "secrets"];
      const lists = await Promise.all(kinds.map(list));
      return lists.flatMap((items, index) => items.map(({ metadata }) => `${kinds[index]}/${metadata.name}`));
    },
    remove: () => api("DELETE", core),
  };
}
