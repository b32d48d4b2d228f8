import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

/** A GPU may go unread for this long, or for this share of the window if that is longer. */
const LONGEST_GAP = { seconds: 10, share: 0.2 };
/** DCGM marks a missing reading with a huge number. */
const MOST_WATTS = 100_000;

interface Readings {
  sum: number;
  count: number;
  last: number;
  longestGap: number;
}

/**
 * The mean power of the workers' GPUs, summed, between two times. Undefined unless every GPU was read throughout:
 * a sum over some of them would flatter the energy figures.
 */
export async function meanPowerWatts(
  dir: string,
  globs: string[],
  fromEpochSeconds: number,
  toEpochSeconds: number,
): Promise<number | undefined> {
  const { glob } = await import("tinyglobby");
  const files = await glob(globs, { cwd: dir, absolute: true });
  const allowedGap = Math.max(LONGEST_GAP.seconds, (toEpochSeconds - fromEpochSeconds) * LONGEST_GAP.share);
  let watts = 0;
  for (const file of files.sort()) {
    const gpus = await readNode(file, fromEpochSeconds, toEpochSeconds);
    if (gpus.length === 0) return undefined;
    for (const { sum, count, last, longestGap } of gpus) {
      if (count === 0 || Math.max(longestGap, toEpochSeconds - last) > allowedGap) return undefined;
      watts += sum / count;
    }
  }
  return watts > 0 ? watts : undefined;
}

/** A file starts with `# gpus 0,1`, and its rows are `time,gpu,watts`. */
async function readNode(file: string, from: number, to: number): Promise<Readings[]> {
  const gpus = new Map<string, Readings>();
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })) {
    for (const gpu of line.match(/^# gpus (\S+)/)?.[1]?.split(",") ?? []) {
      gpus.set(gpu, { sum: 0, count: 0, last: from, longestGap: 0 });
    }
    const [timeText = "", gpu = "", wattsText = ""] = line.split(",");
    const [time, watts] = [Number.parseFloat(timeText), Number.parseFloat(wattsText)];
    const readings = gpus.get(gpu);
    if (!readings || !(time >= from && time <= to && watts > 0 && watts < MOST_WATTS)) continue;
    readings.sum += watts;
    readings.count += 1;
    readings.longestGap = Math.max(readings.longestGap, time - readings.last);
    readings.last = time;
  }
  return [...gpus.values()];
}
