import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { api } from "./control-plane.ts";

const HOST_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", dirname(process.execPath)].filter(existsSync);
const now = () => new Date().toISOString().replace(/\.\d+/, "");

/** A Pod's containers as processes of this machine's own programs, each with its mounts and its own process tree. */
export class PlayedPod {
  /** Extra fields of its status, such as an eviction's reason. */
  verdict = {};
  isDone = false;
  #states = new Map();
  #processes = new Map();
  #isStopping = false;
  #isStuck = false;
  #startTime = now();

  constructor(object, node) {
    this.object = object;
    this.node = node;
    this.name = object.metadata.name;
    this.dir = join(node.dir, this.name);
    mkdirSync(this.dir, { recursive: true });
  }

  logOf(container) {
    return join(this.dir, `${container}.log`);
  }

  async run() {
    const { spec } = this.object;
    const missing = spec.volumes.find(({ hostPath }) => hostPath && !isOfItsType(hostPath));
    if (missing) return this.#failToMount(missing);
    const volumes = Object.fromEntries(
      await Promise.all(spec.volumes.map(async (each) => [each.name, await this.#volume(each)])),
    );
    const hasService = (await this.node.namespace.list("services")).some(
      ({ metadata }) => metadata.name === spec.subdomain,
    );
    const network = await this.node.network.join([
      ...(hasService ? [`${spec.hostname}.${spec.subdomain}`] : []),
      spec.hostname ?? this.name,
    ]);
    this.address = network.address;
    try {
      for (const each of spec.initContainers ?? []) if ((await this.#start(each, volumes, network)) !== 0) return;
      await Promise.all(spec.containers.map((each) => this.#start(each, volumes, network)));
    } finally {
      network.close();
      this.isDone = true;
    }
  }

  /** As the kernel would, with `reason` in its status. */
  kill(container, reason = "Error") {
    this.#signal(container, "SIGKILL", reason);
  }

  stop(signal = "SIGTERM") {
    this.#isStopping = true;
    if (this.#isStuck) this.isDone = true;
    for (const container of this.#processes.keys()) this.#signal(container, signal);
  }

  status() {
    const { containers, initContainers = [] } = this.object.spec;
    const statusOf = ({ name, image }) => {
      const state = this.#states.get(name) ?? { waiting: { reason: "ContainerCreating" } };
      return { name, image, imageID: "", ready: "running" in state, restartCount: 0, state };
    };
    const isGood =
      !this.verdict.reason && containers.every(({ name }) => this.#states.get(name)?.terminated?.exitCode === 0);
    const live = containers.every(({ name }) => this.#states.has(name)) ? "Running" : "Pending";
    return {
      phase: this.isDone ? (isGood ? "Succeeded" : "Failed") : live,
      startTime: this.#startTime,
      podIP: this.address,
      containerStatuses: containers.map(statusOf),
      initContainerStatuses: initContainers.map(statusOf),
      ...this.verdict,
    };
  }

  /** A kubelet leaves such a Pod pending, and tells only in an event. */
  #failToMount({ name, hostPath: { path, type } }) {
    this.#isStuck = true;
    const { namespace } = this.node;
    return api("POST", namespace.pathOf("events"), {
      metadata: { name: this.name },
      involvedObject: { kind: "Pod", name: this.name, namespace: namespace.name },
      reason: "FailedMount",
      message: `MountVolume.SetUp failed for volume "${name}" : hostPath type check failed: ${path} is not a ${type.toLowerCase()}`,
    });
  }

  #signal(container, signal, reason = undefined) {
    const running = this.#processes.get(container);
    if (!running) return;
    running.reason ??= reason;
    try {
      process.kill(running.pid, signal);
    } catch {
      // It has just ended.
    }
  }

  async #start(container, volumes, network) {
    const env = await this.#environment(container);
    if (this.#isStopping) return 143;
    const mounts = [...(container.volumeMounts ?? [])].sort((a, b) => a.mountPath.length - b.mountPath.length);
    const sandbox = [
      ...[
        "bwrap",
        "--unshare-pid",
        "--as-pid-1",
        "--die-with-parent",
        "--info-fd",
        "3",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
      ],
      ...["--tmpfs", "/tmp", "--unshare-uts", "--hostname", this.object.spec.hostname ?? this.name.slice(0, 63)],
      ...HOST_FOLDERS.flatMap((path) =>
        lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path],
      ),
      ...["--ro-bind", this.node.hostsFile, "/etc/hosts"],
      ...Object.entries(this.node.images[container.image] ?? {}).flatMap(([inside, outside]) => [
        "--ro-bind",
        outside,
        inside,
      ]),
      ...mounts.flatMap(({ name, mountPath, subPath = "", readOnly }) => {
        const source = join(volumes[name], subPath);
        if (!existsSync(source)) mkdirSync(source, { recursive: true });
        return [readOnly ? "--ro-bind" : "--bind", source, mountPath];
      }),
      ...["--dir", container.workingDir ?? "/", "--chdir", container.workingDir ?? "/"],
    ];
    const command = [...container.command, ...(container.args ?? [])].map((word) => expand(word, env));
    const log = openSync(this.logOf(container.name), "a");
    const [program, ...args] = [...network.enter, ...sandbox, ...command];
    const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
    const child = spawn(program, args, { env: { PATH, ...env }, stdio: ["ignore", log, log, "pipe"] });
    closeSync(log);
    const exited = once(child, "exit");
    const info = Buffer.concat(await child.stdio[3].toArray()).toString();
    const running = { pid: info ? JSON.parse(info)["child-pid"] : child.pid };
    this.#processes.set(container.name, running);
    this.#states.set(container.name, { running: { startedAt: now() } });
    if (this.#isStopping) this.kill(container.name);

    const exitCode = (await exited)[0] ?? 137;
    this.#processes.delete(container.name);
    const reason = running.reason ?? (exitCode === 0 ? "Completed" : "Error");
    const isQuoted = exitCode !== 0 && container.terminationMessagePolicy === "FallbackToLogsOnError";
    const message = isQuoted ? readFileSync(this.logOf(container.name), "utf8") : undefined;
    this.#states.set(container.name, { terminated: { exitCode, reason, message, finishedAt: now() } });
    return exitCode;
  }

  async #environment({ env = [] }) {
    const { metadata, spec } = this.object;
    const values = {};
    for (const { name, value = "", valueFrom: { fieldRef, secretKeyRef } = {} } of env) {
      if (secretKeyRef) {
        const { data } = await api("GET", `${this.node.namespace.pathOf("secrets")}/${secretKeyRef.name}`);
        values[name] = Buffer.from(data[secretKeyRef.key], "base64").toString();
      } else if (fieldRef) {
        const [, map, key] = fieldRef.fieldPath.match(/^metadata\.(\w+)\['(.*)'\]$/) ?? [];
        const fields = { "status.podIP": this.address, "spec.nodeName": spec.nodeName, "metadata.name": this.name };
        values[name] = map ? metadata[map][key] : fields[fieldRef.fieldPath];
      } else values[name] = expand(value, values);
    }
    return values;
  }

  async #volume({ name, configMap, persistentVolumeClaim, hostPath }) {
    if (hostPath) return hostPath.path;
    const folder = persistentVolumeClaim
      ? this.node.claim(persistentVolumeClaim.claimName)
      : join(this.dir, "volumes", name);
    mkdirSync(folder, { recursive: true });
    chmodSync(folder, 0o777);
    if (!configMap) return folder;
    const { data = {}, binaryData = {} } = await api(
      "GET",
      `${this.node.namespace.pathOf("configmaps")}/${configMap.name}`,
    );
    const mode = configMap.defaultMode;
    for (const [file, text] of Object.entries(data)) writeFileSync(join(folder, file), text, { mode });
    for (const [file, text] of Object.entries(binaryData))
      writeFileSync(join(folder, file), text, { mode, encoding: "base64" });
    return folder;
  }
}

function isOfItsType({ path, type }) {
  const stats = statSync(path, { throwIfNoEntry: false });
  return { Directory: stats?.isDirectory() === true, File: stats?.isFile() === true }[type] ?? true;
}

/** A kubelet's rule for commands and values. */
function expand(text, env) {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (whole === "$$" ? "$" : (env[name] ?? whole)));
}
