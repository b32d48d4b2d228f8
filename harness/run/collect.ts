import { join, resolve } from "node:path";
import { glob } from "tinyglobby";
import type { Found } from "../gates/integrity.ts";
import { describePoint, isAt, type Result } from "../metrics/result.ts";
import type { Expectation } from "../model/plan.ts";
import { matchPatterns, type ParsedFile, parseResultFile, UnknownFormatError } from "../parsers/index.ts";
import { readLoggedRows } from "../parsers/logged-rows.ts";
import { messageOf } from "../support/errors.ts";

/** JSON keeps every digit, and a console table the fewest. */
const PRECEDENCE: ParsedFile["kind"][] = ["json", "csv", "text"];

/** Reads what a job left for one expectation. `others` are files that belong to something else. */
export async function collect(dir: string, expectation: Expectation, others: Set<string>): Promise<Found> {
  const { files: globs, search, patterns } = expectation;
  // A link that a command leaves could lead a search through the whole disk, or to last night's results.
  const names = await glob(globs, { cwd: dir, followSymbolicLinks: !search, expandDirectories: Boolean(search) });
  if (expectation.rows) {
    const paths = names.sort().map((name) => join(dir, name));
    return { expectation, ...(await readLoggedRows(paths, expectation.rows.steps)) };
  }
  const faults: string[] = [];
  const parsed: ParsedFile[] = [];
  for (const name of names.sort().filter((each) => !(search && others.has(resolve(dir, each))))) {
    try {
      const file = await (expectation.onlyPatterns ? matchPatterns : parseResultFile)(join(dir, name), patterns ?? []);
      const stray = file.results.find((result) => contradicts(result, expectation));
      if (stray) faults.push(`${name} was measured at ${describePoint(stray.point)}`);
      else parsed.push(file);
    } catch (error) {
      if (!(search && error instanceof UnknownFormatError)) faults.push(messageOf(error));
    }
  }

  const results = withoutRepeats(parsed).map(({ point, metrics }) => ({
    point: { ...point, ...expectation.point },
    metrics,
  }));
  if (results.length === 0 && faults.length === 0) {
    const where = globs.join(", ");
    faults.push(search ? `no result was printed, or left in a known format (${where})` : `no result in ${where}`);
  }
  return { expectation, results, faults, clientLimit: parsed.find((file) => file.clientLimit)?.clientLimit };
}

function contradicts({ point }: Result, expectation: Expectation): boolean {
  return Object.entries(expectation.point).some(
    ([key, value]) => point[key] !== undefined && point[key] !== null && !isAt(point, { [key]: value }),
  );
}

/** Tools write one measurement in several forms. Results in the same form are separate measurements, and all count. */
export function withoutRepeats(files: ParsedFile[]): Result[] {
  const kept: Result[] = [];
  for (const kind of PRECEDENCE) {
    const results = files.filter((file) => file.kind === kind).flatMap((file) => file.results);
    kept.push(...results.filter((result) => !kept.some((exact) => isPrintOf(result, exact))));
  }
  return kept;
}

function isPrintOf(printed: Result, exact: Result): boolean {
  const shared = Object.entries(printed.metrics).filter(([name]) => name in exact.metrics);
  const agrees = ([name, value]: [string, number]): boolean => {
    const decimals = Math.max(2, String(value).split(".")[1]?.length ?? 0);
    return Math.abs(value - (exact.metrics[name] as number)) <= 0.51 * 10 ** -decimals + Math.abs(value) * 1e-6;
  };
  const { concurrency } = printed.point;
  const isSameLoad = concurrency === undefined || (exact.point.concurrency ?? concurrency) === concurrency;
  return isSameLoad && shared.length > 0 && shared.every(agrees);
}
