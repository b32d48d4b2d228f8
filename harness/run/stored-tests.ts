import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { withCredentialsOf } from "../config/reporting.ts";
import { loadCases } from "../dialects/index.ts";
import type { LoadedCase } from "../model/case.ts";
import { isHandWritten } from "../model/hand-written.ts";
import { isSimulated } from "../plan/index.ts";
import { FolderStore } from "../store/object-store.ts";
import { slugOf } from "../store/run-folder.ts";
import type { RunHeader, StoredTest, TestState } from "../store/run-state.ts";
import { loadOptionsOf, type Project } from "../suite/project.ts";
import { isSecretName } from "../support/secrets.ts";
import { shellQuote } from "../support/shell.ts";
import { readTextFile } from "../support/text-file.ts";
import type { RunTest } from "./admit.ts";
import { imageIdentity } from "./preflight.ts";
import { hasEdits } from "./unedited.ts";

export function keyOf({ id, repeat }: { id: string; repeat?: number }): string {
  return repeat === undefined ? id : `${id}#${repeat}`;
}

/** What is known of a test without its config. */
export function outlineOf(test: RunTest): StoredTest {
  const { id, repeat, skip, listing } = test;
  return { key: keyOf(test), id, repeat, file: resolve(test.file), files: [], env: {}, skip, listing };
}

/** Keeps all that is needed to run the test again as it is now. */
export async function storeTest(test: RunTest, folder: string, project: Project): Promise<StoredTest> {
  const { id, case: testCase } = test;
  if (!testCase) return outlineOf(test);
  const { resolved, files } = testCase.source;
  const store = new FolderStore(folder);
  const config = join("configs", `${slugOf(id)}.yaml`);
  await store.put(config, resolved);
  const unedited = test.unedited && join("configs", `${slugOf(id)}.unedited.yaml`);
  if (unedited) await store.put(unedited, test.unedited?.source.resolved ?? "");

  // Only variables that went into a path: a command's own are for the job's shell.
  const paths = JSON.stringify([testCase.job.image, testCase.job.model, testCase.job.mounts]);
  const { env } = withStoredEnv(project, test);
  const texts = `${resolved} ${JSON.stringify(aliasesOf(project))}`;
  const mentioned = Array.from(texts.matchAll(/\$\{?([A-Za-z_]\w*)/g), ([, name = ""]) => name);
  const names = [...testCase.requiresEnv, ...mentioned.filter((name) => env[name] && paths.includes(env[name]))];
  const kept = names.flatMap((name) => (env[name] && !isSecretName(name) ? [[name, env[name]]] : []));
  const simulated = project.settings.simulate || isSimulated(testCase);
  const { headlineMetrics } = testCase;
  const needs = test.needs ?? [];
  return Object.assign(outlineOf(test), {
    simulated,
    headlineMetrics,
    needs,
    config,
    unedited,
    files,
    env: Object.fromEntries(kept),
  });
}

/** The project as one test sees it. */
export function withStoredEnv(project: Project, { storedEnv }: RunTest): Project {
  return storedEnv ? { ...project, env: { ...project.env, ...storedEnv } } : project;
}

export function aliasesOf({ site }: Project): RunHeader["aliases"] {
  return { containers: site.containers, model_paths: site.model_paths };
}

/** Today's project with a stored run's scheduler, images and aliases. Flags given now apply on top. */
export function projectAsOf(project: Project, run: RunHeader): Project {
  const { site, settings } = project;
  return {
    ...project,
    site: {
      ...site,
      containers: { ...site.containers, ...run.aliases.containers },
      model_paths: { ...site.model_paths, ...run.aliases.model_paths },
    },
    settings: {
      ...settings,
      scheduler: run.scheduler,
      simulate: run.simulate,
      image: [...run.images, ...settings.image],
      label: { ...run.labels, ...settings.label },
      track: run.track,
    },
  };
}

/** The test as it was stored. One that was invalid has no stored config, and is read from today's file. */
export function loadStoredTest(stored: StoredTest, folder: string, project: Project): RunTest {
  const { id, repeat, skip, config } = stored;
  const options = { ...loadOptionsOf(project), env: { ...project.env, ...stored.env } };
  const message = isHandWritten(id)
    ? `hand-written tests cannot be replayed. Run them with: DISAGG=1 npx vitest ${shellQuote(id)}`
    : `${id} is not a test of ${stored.file}`;
  const test = (config ? loadCases(join(folder, config), id, options)[0] : loadToday(stored, project)) ?? {
    ...{ id, file: stored.file, name: id, tags: [], warnings: [] },
    errors: [{ file: stored.file, message }],
  };
  const today = config ? loadToday(stored, unedited(project))?.case : undefined;
  if (test.case && config) {
    const reporting = withCredentialsOf(test.case.reporting?.(), today?.reporting?.());
    test.case.reporting = () => reporting;
    test.case.source.files = stored.files;
    // The stored config names its secrets. What is not in the environment may still be in the original file.
    for (const [name, value] of Object.entries(today?.secrets ?? {})) {
      const original = name.replace(/^DISAGG_SECRET_/, "");
      if (!project.env[original]) test.case.secrets[original] ??= value;
    }
  }
  const original = stored.unedited ?? (hasEdits(project) ? config : undefined);
  const withoutEdits = original
    ? loadCases(join(folder, original), id, { ...options, set: [], unset: [] })[0]?.case
    : undefined;
  return {
    ...test,
    unedited: withoutEdits,
    file: stored.file,
    repeat,
    skip,
    listing: stored.listing,
    needs: stored.needs,
    writtenSecrets: today?.secrets,
    storedEnv: stored.env,
  };
}

/** How today's files and image differ from those that the test ran with. */
export function changesSince(stored: TestState, replayed: RunTest, today: Project): string[] {
  const changes = stored.files.flatMap(({ path, sha256 }) => {
    const now = digestOf(path);
    return now === sha256 ? [] : `${path} has ${now ? "changed" : "gone"} since; the stored config is used`;
  });
  const before = stored.jobs.at(-1)?.identity ?? {};
  const now = replayed.case ? imageIdentity(replayed.case) : {};
  const image = before["image.name"];
  if (image === undefined || now["image.name"] !== image) return changes;
  if (Object.entries(before).some(([key, value]) => now[key] !== value)) {
    changes.push(`the image ${image} has changed since, so this is not the build that ran then`);
  }
  const todaysImage = loadToday(stored, unedited(today))?.case?.job.image;
  if (todaysImage && todaysImage !== image)
    changes.push(`today's image would be ${todaysImage}; the stored ${image} is used`);
  return changes;
}

/** An edit meant for the stored config may not fit today's file. */
export function unedited(project: Project): Project {
  return { ...project, settings: { ...project.settings, image: [], set: [], unset: [] } };
}

function loadToday({ id, file }: StoredTest, project: Project): LoadedCase | undefined {
  if (!/\.(ya?ml|toml)$/i.test(file)) return undefined;
  return loadCases(file, id.replace(/:.*$/s, ""), loadOptionsOf(project)).find((test) => test.id === id);
}

function digestOf(path: string): string | undefined {
  try {
    return createHash("sha256").update(readTextFile(path)).digest("hex");
  } catch {
    return undefined;
  }
}
