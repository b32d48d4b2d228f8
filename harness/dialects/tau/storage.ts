import { posix } from "node:path";
import type { PodSettings, PodVolume } from "../../model/pods.ts";
import type { Reading } from "./reading.ts";

export const SOURCE_FOLDER = "/tau/source";
const HARNESS_FOLDERS = ["/disagg", "/logs"];
const RESERVED = ["/data", "/mnt", "/script", "/manifest", "/tmp", "/dev/shm", "/var/run/tau", SOURCE_FOLDER];
const STAGING = "/tau-staging";
const VOLUME =
  /^([a-z0-9](?:[-a-z0-9]{0,48}[a-z0-9])?)=(?:pvc|persistentvolumeclaim):([a-z0-9](?:[-.a-z0-9]*[a-z0-9])?)$/i;
const MOUNT = /^([^:]+):(\/[^:]*)(?::(ro|readonly|rw))?$/i;

export interface Storage {
  pods: Pick<PodSettings, "dataPvc" | "volumes" | "initContainers">;
  hasData: boolean;
  output?: string;
  /** Absolute globs. */
  history: string[];
}

type Mount = { claim: string; mountPath: string; readOnly: boolean };

export function readStorage(reading: Reading, siteClaim: string | undefined): Storage {
  const { storage = {}, metrics = {} } = reading.config;
  const own = readMounts(reading);
  const mounts = own.length === 0 && siteClaim ? [{ claim: siteClaim, mountPath: "/data", readOnly: false }] : own;
  const [data] = mounts.filter(({ mountPath }) => mountPath === "/data");
  const dataPvc = mounts.length === 1 && data && !data.readOnly ? data.claim : undefined;
  const volumes = dataPvc ? [] : claimVolumes(mounts);
  const needsScratchData = !data && (reading.isRay || (mounts.length === 0 && Boolean(metrics.history?.length)));
  if (needsScratchData) volumes.push(scratch("tau-data", "/data"));
  const hasData = Boolean(data) || needsScratchData;
  if (hasData && !mounts.some(({ mountPath }) => mountPath === "/mnt")) volumes.push(scratch("tau-hot", "/mnt"));

  const [first] = mounts;
  const usual =
    storage.volumes?.length && first
      ? posix.join(first.mountPath, reading.name)
      : `/data/checkpoints/workflows/${reading.name}`;
  const output = storage.output ? tidy(storage.output) : hasData || first ? usual : undefined;
  checkOutput(reading, output, mounts);
  const copies = readCopies(reading, mounts);
  return {
    pods: {
      dataPvc,
      volumes: [...volumes, ...copies.map(({ name, target, readOnly }) => scratch(name, target, readOnly))],
      initContainers: copies.map(({ name, image, source }) => ({
        name,
        image,
        command: ["cp", "-R", `${source}/.`, STAGING],
        volumeMounts: [{ name, mountPath: STAGING }],
      })),
    },
    hasData,
    output,
    history: (metrics.history ?? []).map((glob, index) => historyGlob(reading, glob.trim(), index, output)),
  };
}

function readMounts({ config: { storage = {} }, findings }: Reading): Mount[] {
  const { data_pvc, result_pvc, volumes = [], mounts = [] } = storage;
  const claim = data_pvc ?? result_pvc;
  if (result_pvc && result_pvc !== claim) findings.error("storage.result_pvc", "must be the same as storage.data_pvc");
  if (claim && volumes.length > 0) findings.error("storage.volumes", "cannot go with storage.data_pvc: list it here");

  const claims = new Map(claim ? [["data", claim]] : []);
  for (const [index, spec] of volumes.entries()) {
    const [, name, source] = VOLUME.exec(spec) ?? [];
    const key = `storage.volumes[${index}]`;
    if (!name || !source) findings.error(key, `expected NAME=pvc:CLAIM, the only kind that a run takes; got "${spec}"`);
    else if (claims.has(name) && !claim) findings.error(key, `${name} is named twice`);
    claims.set(name ?? spec.replace(/=.*/, ""), source ?? "");
  }
  if (mounts.length === 0) {
    if (volumes.length > 1) findings.error("storage.volumes", "several volumes need storage.mounts");
    return [...claims.values()].slice(0, 1).map((each) => ({ claim: each, mountPath: "/data", readOnly: false }));
  }
  const found: Mount[] = [];
  for (const [index, spec] of mounts.entries()) {
    const [, name = "", path, mode = "rw"] = MOUNT.exec(spec) ?? [];
    const [source, mountPath] = [claims.get(name), tidy(path ?? "")];
    const refuse = (message: string) => findings.error(`storage.mounts[${index}]`, message);
    const taken = HARNESS_FOLDERS.find((folder) => overlap(folder, mountPath));
    if (!path) refuse(`expected NAME:/PATH[:ro|rw]; got "${spec}"`);
    else if (source === undefined) refuse(`storage.volumes has no ${name}`);
    else if (taken) refuse(`overlaps ${taken}, which the harness mounts`);
    else if (found.some((each) => each.mountPath === mountPath)) refuse(`${mountPath} is mounted twice`);
    else found.push({ claim: source, mountPath, readOnly: mode.toLowerCase() !== "rw" });
  }
  return found;
}

/** One volume a claim: the same claim twice in a Pod never mounts. */
function claimVolumes(mounts: Mount[]): PodVolume[] {
  return [...new Set(mounts.map(({ claim }) => claim))].map((claimName, index) => ({
    name: `tau-claim-${index}`,
    source: { persistentVolumeClaim: { claimName } },
    mounts: mounts.flatMap(({ claim, ...mount }) => (claim === claimName ? mount : [])),
  }));
}

function checkOutput({ config, findings, isRay, pods }: Reading, output: string | undefined, mounts: Mount[]): void {
  const { storage = {}, profiler = {} } = config;
  const holders = mounts.filter(({ mountPath }) => isWithin(output ?? "", mountPath));
  const [holder] = holders.sort((a, b) => b.mountPath.length - a.mountPath.length);
  if (storage.output && !holder) {
    const claims = mounts.map(({ mountPath }) => mountPath).join(", ");
    findings.error("storage.output", claims ? `must be under ${claims}` : "is on no claim: set storage.data_pvc");
    return;
  }
  for (const [key, value] of Object.entries({ "storage.publish": storage.publish, "profiler.mode": profiler.mode })) {
    if (value && (!holder || holder.readOnly)) findings.error(key, "needs storage.output on a writable claim");
  }
  if (!storage.publish || !holder) return;
  if (!isWithin(output ?? "", "/data")) findings.error("storage.publish", "needs storage.output under /data");
  if (!isRay && pods > 1) findings.error("storage.publish", "needs a Job of one Pod");
}

function readCopies({ config, findings }: Reading, mounts: Mount[]) {
  const { source } = config.run ?? {};
  const assets = config.storage?.image_assets ?? [];
  if (assets.length > 8) findings.error("storage.image_assets", "takes at most 8");
  const taken = [...RESERVED, ...HARNESS_FOLDERS, ...mounts.map(({ mountPath }) => mountPath)];
  const copies = source
    ? [{ name: "tau-source", image: source.image, source: source.path, target: SOURCE_FOLDER, readOnly: false }]
    : [];
  assets.forEach(({ name, image, source_path, mount_path: target }, index) => {
    const key = `storage.image_assets[${index}]`;
    const clash = taken.find((path) => overlap(path, target));
    if (clash) findings.error(`${key}.mount_path`, `overlaps ${clash}`);
    if (copies.some((each) => each.name === `tau-asset-${name}`)) findings.error(`${key}.name`, "is used twice");
    taken.push(target);
    copies.push({ name: `tau-asset-${name}`, image, source: source_path, target, readOnly: true });
  });
  return copies;
}

function historyGlob({ findings }: Reading, glob: string, index: number, output = "/data"): string {
  const [root, path] = posix.isAbsolute(glob) ? ["/data", tidy(glob)] : [output, posix.join(output, glob)];
  if (!isWithin(path, root)) findings.error(`metrics.history[${index}]`, `must stay under ${root}`);
  return path;
}

function scratch(name: string, mountPath: string, readOnly = false): PodVolume {
  return { name, source: { emptyDir: {} }, mounts: [{ mountPath, readOnly }] };
}

function tidy(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, "");
}

function isWithin(path: string, folder: string): boolean {
  return folder === "/" || `${path}/`.startsWith(`${folder}/`);
}

function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}
