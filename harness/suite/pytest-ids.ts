import { groupBy } from "../support/group-by.ts";
import type { ConfigFile } from "./discover.ts";

// The IDs that TensorRT-LLM's two pytest harnesses give their tests. Each is made of a config's path.

const NODE_ID = /^(?:.*::)?(test_\w+)\[(.+)\]$/;
const SUCCESSOR = /^(?:disagg|aggr)(?:_upload)?-(?:(e2e|gen_only|gen_only_no_context|ctx_only)-)?(.+)$/;
/** What follows the stem only repeats the config, and differs from one revision to the next. */
const EARLY = /^(\w+?_\w+?_)file:(.+)_\d+k\d+k_[a-z]+:/;

export interface PytestMatch {
  /** All that the ID fits. */
  files: ConfigFile[];
  variant?: string;
  /** As `test_benchmark[ID]`, if that is how it was written. */
  name?: string;
}

/** Finds the configs that a line such as `test_disagg.py::TestDisaggBenchmark::test_benchmark[ID]`, or the ID alone, means. */
export function pytestMatcher(files: ConfigFile[]): (written: string) => PytestMatch {
  const byStem = groupBy(files, ({ path }) => partsOf(path).at(-1));
  const byTail = groupBy(files, ({ path }) => partsOf(path).slice(-3).join("_"));
  return (written) => {
    const [, test, id = written] = NODE_ID.exec(written) ?? [];
    const name = test && `${test}[${id}]`;
    const [, variant = "e2e", stem] = SUCCESSOR.exec(id) ?? [];
    if (stem) return { files: byStem.get(stem) ?? [], variant, name };
    return { files: byTail.get(EARLY.exec(id)?.slice(1).join("") ?? id) ?? [], name };
  };
}

export function isPytestId(written: string): boolean {
  return NODE_ID.test(written);
}

/** The lines that would name these files, in the form of `written`. */
export function pytestIdsLike(written: string, files: ConfigFile[]): string[] {
  const id = NODE_ID.exec(written)?.[2] ?? "";
  const stem = SUCCESSOR.exec(id)?.[2];
  const start = written.slice(0, -(stem ?? id).length - 1);
  return files.map(
    ({ path }) =>
      `${start}${partsOf(path)
        .slice(stem ? -1 : -3)
        .join("_")}]`,
  );
}

function partsOf(path: string): string[] {
  return path.replace(/\.ya?ml$/i, "").split("/");
}
