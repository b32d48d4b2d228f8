import { spawnSync } from "node:child_process";
import { appendFileSync, createReadStream, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGzip } from "node:zlib";
import { CARRIER_BYTES, POD_OUTPUT, type PodSetup } from "../../support/pod-layout.ts";
import { listOutput, type OutputFile, readFrom, STATE } from "./files.ts";
import { stepLogs } from "./mirror.ts";

const KEPT_OF_A_LOG = { start: 64 * 1024, end: 512 * 1024 };
/** What tar's headers and the job's record may add. */
const SLACK = { share: 0.03, perFile: 100 };

/** The output folder as tar.gz, cut down to what the carriers can take. A job that loses a result has failed. */
export async function packOutput(setup: PodSetup): Promise<{ archive: Buffer; isWhole: boolean }> {
  const room = setup.carriers.length * CARRIER_BYTES;
  let archive = pack(room);
  if (archive) return { archive, isWhole: true };

  const lost = await makeRoom(setup, room * (1 - SLACK.share));
  if (lost.length > 0) failFor(lost.join(", "), room);
  archive = pack(room);
  if (archive) return { archive, isWhole: lost.length === 0 };
  failFor("the job's folder", room);
  return { archive: pack(room, "./.disagg") ?? Buffer.alloc(0), isWhole: false };
}

function pack(room: number, what = "."): Buffer | undefined {
  const args = ["-czf", "-", "--exclude=./.tools", "--exclude=./.disagg/*.mjs", "-C", POD_OUTPUT, what];
  const { status, stdout } = spawnSync("tar", args, { maxBuffer: room, stdio: ["ignore", "pipe", "inherit"] });
  // 1: a file changed while it was read.
  return (status === 0 || status === 1) && stdout.length <= room ? stdout : undefined;
}

/** Cuts logs and drops files, largest first and results last. Returns the results that it dropped. */
async function makeRoom(setup: PodSetup, room: number): Promise<string[]> {
  const logs = stepLogs();
  const measuring = setup.measuringSteps.map((step) => logs.get(step));
  const plainLogs = ["job.log", ...logs.values()].filter((log) => !measuring.includes(log));
  const patterns = setup.resultFiles.map((source) => new RegExp(source));
  const isResult = (path: string): boolean =>
    !plainLogs.includes(path) &&
    patterns.some((pattern) => pattern.test(path)) &&
    !readFrom(join(POD_OUTPUT, path), 0, 8192).includes(0);

  const files = [];
  for (const file of listOutput()) {
    files.push({ ...file, isResult: isResult(file.path), packed: await packedSize(file.path, room) });
  }
  let total = files.reduce((sum, { packed }) => sum + packed + SLACK.perFile, 0);
  const lost: string[] = [];
  for (const file of files.sort((a, b) => Number(a.isResult) - Number(b.isResult) || b.packed - a.packed)) {
    if (total <= room) break;
    if (!file.isResult && file.size <= KEPT_OF_A_LOG.start + KEPT_OF_A_LOG.end) continue;
    const isCut = !file.isResult && ["job.log", ...logs.values()].includes(file.path);
    if (isCut) cutMiddle(file);
    else rmSync(join(POD_OUTPUT, file.path));
    if (file.isResult) lost.push(file.path);
    total -= file.packed - (isCut ? await packedSize(file.path, room) : 0);
    const note = `[disagg] ${file.path} (${file.size} bytes) is ${isCut ? "cut short" : "left out"} for lack of room\n`;
    appendFileSync(join(POD_OUTPUT, "job.log"), note);
  }
  return lost;
}

async function packedSize(path: string, most: number): Promise<number> {
  const source = createReadStream(join(POD_OUTPUT, path));
  let size = 0;
  for await (const chunk of source.pipe(createGzip())) {
    size += chunk.length;
    if (size > most) break;
  }
  source.destroy();
  return size;
}

function cutMiddle({ path, size }: OutputFile): void {
  const file = join(POD_OUTPUT, path);
  const { start, end } = KEPT_OF_A_LOG;
  const gap = Buffer.from(`\n[disagg] ${size - start - end} bytes are left out here\n`);
  writeFileSync(file, Buffer.concat([readFrom(file, 0, start), gap, readFrom(file, size - end, end)]));
}

function failFor(what: string, room: number): void {
  // An earlier failure is the better explanation.
  if (existsSync(join(STATE, "failure"))) return;
  const message = `${what} did not fit in the ${room / 2 ** 20} MiB that reach the runner, so nothing is judged`;
  writeFileSync(join(STATE, "failure"), `result_size\t\t${message}\n`);
}
