import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { until } from "../../schedulers/jobs.ts";
import { KUBE_LAB_DIR } from "../../support/services.ts";
import { api, createNamespace } from "./control-plane.ts";
import { createNetwork } from "./network.ts";
import { PlayedPod } from "./pod.ts";

const NODES = 4;

/**
 * Plays the scheduler, the kubelets and Kueue's admission for one new namespace: it binds Pods, runs them, reports
 * their status and serves their logs. Every image is this machine's own programs.
 */
export class PlayedNodes {
  /** Every Pod that it has run, in order. */
  pods = [];
  /** By image: what it holds beyond this machine's programs, as `{pathInside: pathOutside}`. */
  images = {};
  /** Pods for which this is false are left pending. */
  runs = (_pod) => true;
  admitsJobs = true;
  #isClosed = false;
  #loop;
  #server;
  #reported = new Map();

  /** Pass a test's context to have it closed with the test. */
  static async start(context = undefined, namespaceLabels = {}) {
    const nodes = new PlayedNodes();
    nodes.dir = mkdtempSync(join(tmpdir(), "disagg-node-"));
    nodes.hostsFile = join(nodes.dir, "hosts");
    [nodes.namespace, nodes.network] = await Promise.all([
      createNamespace(namespaceLabels),
      createNetwork(nodes.hostsFile),
    ]);
    await nodes.#register();
    nodes.#loop = nodes.#play();
    context?.onTestFinished(() => nodes.close(), 60_000);
    return nodes;
  }

  /** The folder behind a PersistentVolumeClaim. */
  claim(name) {
    return join(this.dir, "claims", name);
  }

  /** Resolves with the nth Pod of that index, once its log has this text. */
  podThatSaid(text, { container = "disagg", index = 0, nth = 0 } = {}) {
    return until(() => {
      const pod = this.pods.filter(({ object }) => indexOf(object) === index)[nth];
      return (
        pod && existsSync(pod.logOf(container)) && readFileSync(pod.logOf(container), "utf8").includes(text) && pod
      );
    });
  }

  /** Through the real Eviction API, as `kubectl drain` does. */
  evict({ name }) {
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
    return api("POST", `${this.namespace.pathOf("pods")}/${name}/eviction`, eviction);
  }

  async close() {
    this.#isClosed = true;
    await this.#loop;
    for (const pod of this.pods) pod.stop("SIGKILL");
    await until(() => this.pods.every((pod) => pod.isDone));
    this.network.close();
    this.#server.close().closeAllConnections();
    await api("DELETE", `${this.namespace.pathOf("pods")}?gracePeriodSeconds=0`);
    await api("DELETE", `/api/v1/nodes?labelSelector=plays=${this.namespace.name}`);
    await this.namespace.remove();
    rmSync(this.dir, { recursive: true, force: true });
  }

  async #register() {
    const [cert, key] = ["crt", "key"].map((kind) => readFileSync(join(KUBE_LAB_DIR, "certs", `apiserver.${kind}`)));
    this.#server = createServer({ cert, key }, (request, response) => {
      const [, , , name, container] = request.url.split(/[/?]/);
      const log = this.pods.find((pod) => pod.name === name)?.logOf(container);
      if (log && existsSync(log)) response.end(readFileSync(log));
      else response.writeHead(400).end(`container ${container} is not available`);
    }).listen(0, "127.0.0.1");
    await once(this.#server, "listening");
    const status = {
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      daemonEndpoints: { kubeletEndpoint: { Port: this.#server.address().port } },
    };
    for (const name of this.#names()) {
      await api("POST", "/api/v1/nodes", { metadata: { name, labels: { plays: this.namespace.name } }, status });
    }
  }

  #names() {
    return Array.from({ length: NODES }, (_, index) => `${this.namespace.name}-node${index}`);
  }

  async #play() {
    while (!this.#isClosed) {
      await this.#reconcile().catch((error) => {
        // Objects come and go, and some tests stop the API server.
        if (error.status === undefined ? !/^E[A-Z]+$/.test(error.code) : error.status === 422) throw error;
      });
      await setTimeout(200);
    }
  }

  async #reconcile() {
    const { namespace } = this;
    for (const { metadata, spec } of this.admitsJobs ? await namespace.list("jobs") : []) {
      if (spec.suspend)
        await api("PATCH", `${namespace.pathOf("jobs")}/${metadata.name}`, { spec: { suspend: false } });
    }
    for (const object of await namespace.list("pods")) {
      const { name, deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
      const path = `${namespace.pathOf("pods")}/${name}`;
      const pod = this.pods.find((each) => each.name === name);
      if (pod) await this.#report(pod, path);
      else if (!deletionTimestamp && this.runs(object)) await this.#place(object, path);
      if (!deletionTimestamp || deletionGracePeriodSeconds === 0) continue;
      if (pod && !pod.isDone) pod.stop();
      else await api("DELETE", `${path}?gracePeriodSeconds=0`);
    }
  }

  async #place(object, path) {
    const terms = object.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
    const avoided = terms?.[0].matchFields.flatMap(({ values }) => values) ?? [];
    const allowed = this.#names().filter((name) => !avoided.includes(name));
    if (!object.spec.nodeName) {
      object.spec.nodeName = allowed[indexOf(object) % allowed.length];
      await api("POST", `${path}/binding`, {
        metadata: { name: object.metadata.name },
        target: { name: object.spec.nodeName },
      });
    }
    const pod = new PlayedPod(object, this);
    this.pods.push(pod);
    pod.run().catch((error) => {
      pod.isDone = true;
      if (error.status !== 404) throw error;
    });
  }

  async #report(pod, path) {
    const status = pod.status();
    if (this.#reported.get(pod) === JSON.stringify(status)) return;
    await api("PATCH", `${path}/status`, { status });
    this.#reported.set(pod, JSON.stringify(status));
  }
}

function indexOf({ metadata }) {
  return Number(metadata.annotations?.["batch.kubernetes.io/job-completion-index"] ?? 0);
}
