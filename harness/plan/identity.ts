import type { Job } from "../model/job.ts";
import type { Phase, Probe, Step } from "../model/plan.ts";
import type { Text } from "../model/text.ts";
import type { Draft } from "./draft.ts";
import { storedModel } from "./mounts.ts";
import { script } from "./scripts.ts";

/** Python distributions that are always recorded, by their names under `identity.frameworks`. */
const FRAMEWORKS: Record<string, string> = {
  dynamo: "ai-dynamo",
  sglang: "sglang",
  vllm: "vllm",
  tensorrt_llm: "tensorrt-llm",
  torch: "torch",
};
const SHORTEST_REVISION = 7;
/** A model kept in the hub's cache names its origin in its path. */
const CACHE_PATH = /\/models--([^/]+?)--([^/]+)\/snapshots\/([0-9a-f]{40})\/?$/;

/** Records a node's versions under `identity/`. It must run in the container of interest, after any install. */
export function fingerprintCommand(draft: Draft, name: string, withVersions = true): Text[] {
  const { model, identity } = draft.job;
  const names = withVersions ? [...new Set([...Object.keys(FRAMEWORKS), ...Object.keys(identity.frameworks)])] : [];
  const pairs = names.map((each) => `${each}=${Object.hasOwn(FRAMEWORKS, each) ? FRAMEWORKS[each] : each}`);
  return script(draft, "fingerprint", name, model ? storedModel(model) : "", ...pairs);
}

/** Records the image's digest, then holds the named fingerprints against `identity`, while the model still loads. */
export function identityPhases(draft: Draft, fingerprints: string[], timeoutSeconds: number): Phase[] {
  const { image } = draft.job;
  const digest = image && !/^\.?\/|\.sqsh$|@sha256:/.test(image) ? script(draft, "image-digest", image) : undefined;
  const expected = expectations(draft);
  const ready = (expected.length > 0 ? fingerprints : []).map(
    (name): Probe => ({
      kind: "log",
      label: `the versions of ${name}`,
      log: `identity/${name}.0.txt`,
      pattern: "^node=",
      timeoutSeconds,
      intervalSeconds: 0.5,
    }),
  );
  const phases: Phase[] = [
    { name: "record versions", stage: "startup", steps: digest ? [task("image_digest", digest, false)] : [], ready },
  ];
  if (expected.length > 0) {
    const check = task("identity", script(draft, "check-identity", ...expected), true);
    phases.push({ name: "check identity", stage: "startup", steps: [check] });
  }
  return phases;
}

function task(name: string, argv: Text[], fatal: boolean): Step {
  return { name, role: "identity", kind: "task", fatal, nodes: [], env: {}, argv, log: "identity.out" };
}

export function declaresVersions({ identity }: Job): boolean {
  return Object.keys(identity.frameworks).length > 0;
}

/** `key=value` for all that only the running job can verify. The rest is verified here. */
function expectations({ job: { identity, model }, report }: Draft): string[] {
  if (!identity.enforce) return [];
  const [, owner, name, pathRevision] = model?.path.match(CACHE_PATH) ?? [];
  const repository = model?.source === "hub" ? model.path : owner && `${owner}/${name}`;
  if (identity.modelRepo && repository && identity.modelRepo.toLowerCase() !== repository.toLowerCase()) {
    report.error("identity.model.repo", `is ${identity.modelRepo}, but model.path is ${repository}`);
  }
  const expected = Object.entries(identity.frameworks).map(([each, version]) => `frameworks.${each}=${version}`);
  const revision = identity.modelRevision?.toLowerCase();
  if (!revision) return expected;
  if (revision.length < SHORTEST_REVISION || !/^[0-9a-f]+$/.test(revision)) {
    report.warn("identity.model.revision", `is not checked: expected ${SHORTEST_REVISION} or more digits of a commit`);
    return expected;
  }
  if (pathRevision && !pathRevision.startsWith(revision)) {
    report.error("identity.model.revision", `is ${revision}, but model.path is the snapshot ${pathRevision}`);
  }
  return pathRevision ? expected : [...expected, `model.revision=${revision}`];
}
