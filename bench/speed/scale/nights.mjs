import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const DAY_MS = 86_400_000;

/**
 * Writes a history of this many nights, each a copy of the one record in `from` with about 1% of noise.
 * @param {string} from
 * @param {string} to
 * @param {number} nights
 */
export function writeNights(from, to, nights) {
  cpSync(from, to, { recursive: true });
  const folder = join(to, "tracks/main/runs");
  const [name] = readdirSync(folder);
  const record = JSON.parse(readFileSync(join(folder, name), "utf8"));
  rmSync(join(folder, name));

  let phase = 0;
  const noisy = (figure) => ({
    ...figure,
    samples: figure.samples.map((value) => value * (1 + Math.sin((++phase) ** 2) / 70)),
  });
  for (let ago = 1; ago <= nights; ago++) {
    const startedAt = new Date(Date.parse(record.run.startedAt) - ago * DAY_MS).toISOString();
    const id = `${startedAt.slice(0, 10).replaceAll("-", "")}${record.run.id.slice(8)}`;
    const tests = record.tests.map((test) => ({ ...test, figures: test.figures.map(noisy) }));
    const night = { ...record, run: { ...record.run, id, startedAt }, tests };
    writeFileSync(join(folder, name.replace(record.run.id, id)), JSON.stringify(night));
  }
}
