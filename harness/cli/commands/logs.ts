import { stat } from "node:fs/promises";
import { join } from "node:path";
import { createSchedulers } from "../../schedulers/index.ts";
import { hasEndMarker, JOB_LOG, readJobRecord } from "../../schedulers/script/folder.ts";
import { readJournal } from "../../store/journal.ts";
import type { JobState, RunState, TestState } from "../../store/run-state.ts";
import { openProject } from "../../suite/project.ts";
import { realClock } from "../../support/clock.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { readRange } from "../../support/file-range.ts";
import { Redactor, redact, secretValues } from "../../support/redact.ts";
import { positiveInteger, printJson, type Register, warn } from "../command.ts";
import { audienceOf } from "../run-secrets.ts";
import { openRun, testsNamed } from "../stored-run.ts";

/** No more than this is read from the end of a log, however long its lines. */
const MOST_BYTES = 4 * 1024 * 1024;

interface Options {
  run?: string;
  attempt?: number;
  lines: number;
  follow?: boolean;
  json?: boolean;
}

interface Reader {
  only: string | undefined;
  lines: number;
  secrets: string[];
  cursors: Map<string, { offset: number; redactor: Redactor }>;
}

export const register: Register = (command) => {
  command
    .argument("<id>", "a test of that run")
    .argument("[name]", "only the logs with this in their name, such as decode")
    .option("--run <run>", "the run to look in (default: the latest)")
    .option("--attempt <n>", "an earlier job of the test (default: the last)", positiveInteger)
    .option("-n, --lines <n>", "lines from the end of each log", positiveInteger, 40)
    .option("-f, --follow", "go on printing until the job ends")
    .option("--json", "print JSON")
    .action(showLogs);
};

async function showLogs(id: string, only: string | undefined, options: Options): Promise<void> {
  const { folder, state } = openRun(options.run);
  const [test, other] = testsNamed(state, id);
  if (other) throw new InputError(`${id} is several tests: name one, such as ${other.key}`);
  const jobs = test?.jobs.filter((each) => !each.withdrawn) ?? [];
  const job = options.attempt ? jobs[options.attempt - 1] : jobs.at(-1);
  if (!test || !job) {
    const why =
      jobs.length > 0 ? `it has had ${jobs.length}` : (test?.verdict?.cause?.message ?? "none is submitted yet");
    throw new InputError(`${id} has no such job: ${why}`);
  }

  const reader: Reader = { only, lines: options.lines, secrets: secretsOf(state, folder, test), cursors: new Map() };
  let shownLast: string | undefined;
  for (;;) {
    const isLast =
      !options.follow || options.json || hasEndMarker(job.dir) || readJournal(folder).jobs.get(job.name)?.ended;
    const logs = await readLogs(await currentFolder(job), reader, Boolean(isLast));
    if (options.json) return printJson({ id, jobId: job.jobId ?? null, dir: job.dir, logs });
    for (const { file, text } of logs.filter((log) => log.text !== "")) {
      if (file !== shownLast) console.log(`${shownLast ? "\n" : ""}==> ${file} <==`);
      process.stdout.write(text);
      shownLast = file;
    }
    if (isLast) break;
    await realClock.sleep(1);
  }
  if (!shownLast) console.error(`There is no log${only ? ` named like ${only}` : " yet"} in ${job.dir}`);
}

/** A live job's logs may be on its cluster alone. */
async function currentFolder(job: JobState): Promise<string> {
  const peeked = createSchedulers(process.env)[job.scheduler].peek?.(job);
  return (await peeked?.catch((error) => warn(`the job's logs could not be fetched: ${messageOf(error)}`))) || job.dir;
}

/** Logs are most wanted when something is broken, so a bad site file does not stop this. */
function secretsOf(state: RunState, folder: string, test: TestState): string[] {
  try {
    const project = openProject(process.cwd(), process.env, {}, () => {});
    return audienceOf(state, folder, project, [test]).secrets;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    warn(`only the environment's secrets are hidden, and not the config's: ${error.message}`);
    return secretValues(process.env);
  }
}

/** What each log has gained since it was last read, or at first its last lines. */
async function readLogs(
  dir: string,
  { only, lines, secrets, cursors }: Reader,
  isLast: boolean,
): Promise<{ file: string; text: string }[]> {
  const { steps } = await readJobRecord(dir);
  const names = new Set([...Object.values(steps).map((step) => step.log), JOB_LOG]);
  const logs = [];
  for (const name of [...names].filter((each) => each.includes(only ?? ""))) {
    const file = join(dir, name);
    const size = (await stat(file).catch(() => undefined))?.size;
    if (size === undefined) continue;
    const earlier = cursors.get(name);
    const start = Math.max(earlier?.offset ?? 0, size - MOST_BYTES);
    const hasGap = start > (earlier?.offset ?? 0);
    const redactor = earlier && !hasGap ? earlier.redactor : new Redactor(secrets);
    const bytes = [redactor.push(await readRange(file, start, size)), ...(isLast ? [redactor.end()] : [])];
    const read = Buffer.concat(bytes).toString();
    const text = hasGap ? redact(`…${read}`, secrets) : read;
    const lastLines = text.split(/(?<=\n)/).slice(-lines);
    logs.push({ file, text: earlier ? text : lastLines.join("") });
    cursors.set(name, { offset: size, redactor });
  }
  return logs;
}
