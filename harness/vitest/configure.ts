import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { escapePath } from "tinyglobby";
import type { Reporter, TestProject, Vitest } from "vitest/node";
import { isHandWritten } from "../model/hand-written.ts";
import type { RunTest } from "../run/admit.ts";
import { onInterrupt } from "../run/signals.ts";
import { loadStoredTest, projectAsOf, unedited } from "../run/stored-tests.ts";
import { readJournal } from "../store/journal.ts";
import { findRun } from "../store/run-folder.ts";
import type { ConfigFile } from "../suite/discover.ts";
import { loadOptionsOf, openProject, type Project } from "../suite/project.ts";
import { describeSelection, selectMatching, selectTests } from "../suite/select.ts";
import { InputError, UsageError } from "../support/errors.ts";
import { plural } from "../support/plural.ts";
import { loadRules } from "../triage/index.ts";
import { generateTestFiles } from "./generate.ts";
import { handWrittenVerdicts } from "./hand-written.ts";
import { SESSION_KEY } from "./protocol.ts";
import { Session } from "./session.ts";

function say(message: string): void {
  process.stderr.write(`[disagg] ${message}\n`);
}

/** Turns this Vitest process into a run of cluster tests. */
export function configure(vitest: Vitest, vitestProject: TestProject, env: NodeJS.ProcessEnv): void {
  try {
    takeOver(vitest, vitestProject, env);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Vitest would bury the message under a stack trace.
    say(`error: ${error.message}`);
    process.exit(error instanceof UsageError ? 2 : 1);
  }
}

function takeOver(vitest: Vitest, vitestProject: TestProject, env: NodeJS.ProcessEnv): void {
  // In the root config, the plugin has removed these.
  if (vitest.config.projects?.length) {
    throw new UsageError("put disagg() in the plugins of the root Vitest config, not in those of one of its projects");
  }
  // Left alone, V8 lets a long run's heap grow to four times what it holds. Login nodes have little memory to spare.
  setFlagsFromString("--heap-growing-percent=20");
  const { root } = vitestProject.config;
  const today = openProject(root, env, JSON.parse(env.DISAGG_FLAGS ?? "{}"), (warning) => say(`warning: ${warning}`));
  loadRules(today.settings.triage_rules);
  const { project, tests, handWritten, resume } = today.settings.resume
    ? resumed(today)
    : selected(today, vitest.config);
  if (resume && vitest.config.shard) throw new UsageError("--resume continues one run as it was, and takes no --shard");

  const generated = generateTestFiles(root, tests, vitest.config.shard?.count ?? 1);
  const files = [...generated, ...handWritten.map(({ path }) => escapePath(relative(root, path)))];
  for (const config of new Set([vitest.config, vitestProject.config])) {
    Object.assign(config, {
      // Saving a file must never submit a job.
      watch: false,
      include: files,
      includeSource: [],
      exclude: [],
      dir: root,
      setupFiles: [],
      globalSetup: [fileURLToPath(new URL("./global-setup.js", import.meta.url))],
      environment: "node",
      pool: "threads",
      isolate: false,
      fileParallelism: true,
      maxWorkers: files.length,
      maxConcurrency: Number.POSITIVE_INFINITY,
      testTimeout: 0,
      hookTimeout: 0,
      passWithNoTests: false,
    });
  }

  const session = new Session(project, tests, { resume, bail: vitest.config.bail, shard: vitest.config.shard });
  Reflect.set(vitest, SESSION_KEY, session);
  vitest.config.reporters.unshift(verdictsAsMeta(generated, session));
  vitest.config.reporters.push(lifeCycle(vitest, session), handWrittenVerdicts(handWritten, session));
}

/** For the reporters after it. Set by the test itself, each verdict would be held three times. */
function verdictsAsMeta(generated: string[], session: Session): Reporter {
  return {
    onTestCaseResult(test) {
      if (!generated.some((file) => test.module.moduleId.endsWith(file))) return;
      Object.assign(test.meta(), { disagg: session.verdictOf(test.name) });
    },
  };
}

/** A reporter, because `--reporter` cannot displace it and its hooks mark the run's true start and end. */
function lifeCycle(vitest: Vitest, session: Session): Reporter {
  return {
    onTestRunStart() {
      vitest.onCancel(() => session.stop());
      onInterrupt(() => session.stop());
    },
    async onTestRunEnd() {
      if (session.hasStarted) return session.finish();
      const pattern = vitest.config.testNamePattern;
      say(
        `error: no test was run${pattern ? `: -t ${pattern} matches none. See their IDs with: npx disagg list` : ""}`,
      );
      process.exitCode = 1;
    },
  };
}

interface Work {
  project: Project;
  tests: RunTest[];
  handWritten: ConfigFile[];
  resume?: string;
}

function selected(project: Project, { testNamePattern, shard }: Vitest["config"]): Work {
  const asked = [project.settings, { ...loadOptionsOf(project), isCompact: true }, process.cwd()] as const;
  const selection = (testNamePattern && !shard && selectMatching(testNamePattern, ...asked)) || selectTests(...asked);
  say(describeSelection(selection, project.cwd));
  const { tests, handWritten = [] } = selection;
  if (tests.length + handWritten.length === 0) throw new InputError("no test is selected");
  return { project, tests, handWritten };
}

function resumed(today: Project): Work {
  const { reports, resume: wanted } = today.settings;
  const folder = findRun(reports, wanted === true ? "latest" : String(wanted));
  const { header, tests: stored } = readJournal(folder);
  // The stored configs already hold the run's own edits, and a run's tests must all be of one build.
  const project = projectAsOf(unedited(today), header);
  if (today.settings.image.some((image) => !header.images.includes(image))) {
    throw new UsageError(`run ${header.id} did not use this --image; start a new run instead of resuming it`);
  }
  if ([...stored.values()].some((test) => test.repeat !== undefined) || stored.size === 0) {
    throw new InputError(`run ${header.id} cannot be resumed: it is a repetition, or it ended before it had any test`);
  }
  const all = [...stored.values()];
  const tests = all.flatMap((test) => (isHandWritten(test.id) ? [] : loadStoredTest(test, folder, project)));
  // They run again, and are answered by the jobs that they asked for before.
  const handWritten = all.flatMap(({ id, file }) => (isHandWritten(id) ? { id, path: file } : []));
  say(`${plural(all.length, "test")} of run ${header.id}, as they were selected and configured then`);
  return { project, tests, handWritten, resume: folder };
}
