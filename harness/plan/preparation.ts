import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { Job, ServingJob } from "../model/job.ts";
import type { Mount } from "../model/plan.ts";
import type { DynamoSource } from "../model/serving.ts";
import { type Text, text } from "../model/text.ts";
import { type Draft, need } from "./draft.ts";
import { configsFolder, isUnder, samePath } from "./mounts.ts";
import { script, shellLine } from "./scripts.ts";

// What happens inside a container before its server starts.

const DYNAMO_REPOSITORY = "https://github.com/ai-dynamo/dynamo.git";
const CHECKOUT_MOUNT = "/srtctl";

/** Prelude lines that run `setup_script`. */
export function setupScriptLines(draft: Draft): Text[] {
  const { setupScript } = draft.job;
  if (!setupScript) return [];
  if (posix.isAbsolute(setupScript)) {
    if (!isUnderMount(setupScript, draft.job)) need(draft, { kind: "file", path: setupScript, key: "setup_script" });
    return [shellLine(["bash", setupScript])];
  }
  const configs = configsFolder(draft.job);
  if (!configs) {
    const remedy = "set srtctl_root in the site file, or give an absolute path";
    draft.report.warn(
      "setup_script",
      `${setupScript} is not run, since it is sought in srtctl's configs folder: ${remedy}`,
    );
    return [];
  }
  const [plain = "", patch = ""] = ["", "patches/"].map((folder) =>
    shellLine([text`${configs}/${folder}${setupScript}`]),
  );
  const missing = shellLine(["echo", `warning: setup_script ${setupScript} is in neither configs nor configs/patches`]);
  return [text`if [ -f ${plain} ]; then bash ${plain}; elif [ -f ${patch} ]; then bash ${patch}; else ${missing}; fi`];
}

function isUnderMount(path: string, { mounts, image }: Job): boolean {
  return image !== undefined && isUnder(path, ["/configs", ...mounts.map(({ target }) => target)]);
}

/** What the job installs. With no image there is nothing to install into but the user's own Python. */
export function dynamoToInstall(job: Job): DynamoSource | undefined {
  return job.kind === "serving" && job.frontend.type === "dynamo" && job.image ? job.dynamo.install : undefined;
}

/** Prelude lines that install Dynamo. */
export function installLines(draft: Draft<ServingJob>): Text[] {
  const { job } = draft;
  const source = dynamoToInstall(job);
  if (!source && job.frontend.type === "dynamo" && job.dynamo.install) {
    draft.report.warn("dynamo.install", "Dynamo is not installed, since the job has no container: set it to false");
  }
  return source ? [shellLine(script(draft, "install-dynamo", ...installArguments(source, draft)))] : [];
}

function installArguments(source: DynamoSource, draft: Draft<ServingJob>): Text[] {
  const local = localSource(source);
  if (local)
    need(draft, { kind: "folder", path: local, key: `dynamo.source.${source.kind === "wheel" ? "wheel" : "git"}` });
  if (source.kind === "release") return ["release", source.version];
  if (source.kind === "wheel") {
    const { srtctlRoot } = draft.job;
    const checkout: Text = { ref: "mounted", outside: srtctlRoot ?? "", inside: CHECKOUT_MOUNT };
    return local
      ? ["folder", local]
      : ["wheel", source.wheel, ...(srtctlRoot ? [text`${checkout}/wheelhouse/dynamo`] : [])];
  }
  const { repository = DYNAMO_REPOSITORY, revision = "HEAD", cargoPatches } = source;
  const configs = configsFolder(draft.job);
  const build = createHash("sha256").update(JSON.stringify([repository, cargoPatches, draft.job.image]));
  // A branch or a tag can move, so only a commit's wheels are kept for later jobs.
  const cache =
    configs && /^[0-9a-f]{7,40}$/.test(revision)
      ? text`${configs}/dynamo-wheels/${revision}-${build.digest("hex").slice(0, 8)}`
      : "";
  return ["source", repository, revision, cache, ...cargoPatches];
}

function localSource(source: DynamoSource | undefined): string | undefined {
  const path = source?.kind === "wheel" ? source.wheel : source?.kind === "source" ? source.repository : undefined;
  return path?.startsWith("/") ? path : undefined;
}

/** What the setup script and the install read from the host. */
export function preparationMounts(job: Job): Mount[] {
  const source = dynamoToInstall(job);
  const local = localSource(source);
  const { setupScript, srtctlRoot } = job;
  return [
    ...(setupScript?.startsWith("/") && !isUnderMount(setupScript, job) ? [samePath(setupScript, ":ro")] : []),
    ...(local ? [samePath(local, ":ro")] : []),
    // The whole checkout, since Pyxis fails on a mount that is absent, as its wheelhouse may be.
    ...(source?.kind === "wheel" && !local && srtctlRoot
      ? [{ source: srtctlRoot, target: `${CHECKOUT_MOUNT}:ro` }]
      : []),
  ];
}

/** Recipes' setup scripts read these. */
export function wheelEnv({ dynamo: { install } }: ServingJob): Record<string, string> {
  if (install?.kind !== "wheel" || localSource(install)) return {};
  return { DYNAMO_VERSION: install.wheel, DYNAMO_WHEEL_NAME: `ai_dynamo-${install.wheel}-py3-none-any.whl` };
}

/** pip must be root inside the container. */
export function asContainerRoot(srun: Record<string, string | true>): Record<string, string | true> {
  return { ...srun, export: `${typeof srun.export === "string" ? srun.export : "ALL"},ENROOT_REMAP_ROOT=yes` };
}
