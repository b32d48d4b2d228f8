import { statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { stringify } from "yaml";
import { loadCases } from "../dialects/index.ts";
import { describeProblem } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";
import { cleanId, discover } from "./discover.ts";
import { planTest } from "./planned.ts";
import { loadOptionsOf, type Project } from "./project.ts";
import type { NewFile } from "./starter.ts";

const LIMITS_TO_FILL_IN = `# Limits go here, so that the recipe stays as its own tool reads it. Without any, a test is held only to complete
# results and to its history.
# thresholds:
#   - { metric: output_throughput, at: { concurrency: 128 }, reference: 3000, tolerance: 5% }
`;

export interface Adoption {
  wrappers: NewFile[];
  list: NewFile;
  warnings: string[];
}

/** A wrapper for each recipe under a folder, and a list of them all. */
export function adoptRecipes(given: string, project: Project): Adoption {
  const { configs, reports, root } = project.settings;
  const folder = resolve(project.cwd, given);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`--from: ${given} is not a folder`);
  }
  const name =
    basename(folder)
      .replace(/[^\w.-]+/g, "_")
      .replace(/^[._]+/, "") || "recipes";
  const tests = statSync(configs, { throwIfNoEntry: false }) ? discover(configs, configs) : [];
  const testIds = new Map(tests.map(({ path, id }) => [path, id]));
  const isAmongTests = isWithin(folder, configs);

  const wrappers = new Map<string, NewFile>();
  const lines: string[] = [];
  const warnings: string[] = [];
  for (const { path, id: within } of discover(folder, folder)) {
    const isOurs = isWithin(path, reports) || path === join(root, "disagg.yaml") || isWithin(path, configs);
    if (isOurs && !isAmongTests) continue;
    // In an ID a colon starts the variant.
    const id = testIds.get(path) ?? cleanId(`${name}/${within.replace(/:_?/g, "_")}`);
    const variants = loadCases(path, id, loadOptionsOf(project)).map((test) => planTest(test, project.settings));
    const [problem] = variants.flatMap((test) => test.errors);
    if (problem && /^(not a config|the file is empty)/.test(problem.message)) {
      warnings.push(`${path} is left out: it is not a recipe`);
      continue;
    }
    const wrapper = join(configs, `${id}.yaml`);
    if (wrappers.has(id)) {
      warnings.push(`${path} is left out: another recipe would have the same ID, ${id}`);
      continue;
    }
    if (problem)
      warnings.push(`${id} will be red until this is mended: ${describeProblem({ file: path, ...problem })}`);
    if (!testIds.has(path)) {
      const reference = stringify({ extends: relative(dirname(wrapper), path) }, { lineWidth: 0 });
      wrappers.set(id, { path: wrapper, content: `${reference}\n${LIMITS_TO_FILL_IN}` });
    }
    const onlyServes = variants.every(({ plan }) => plan?.expects.length === 0);
    lines.push(onlyServes ? `# ${id} measures nothing; start it with disagg serve` : id);
  }
  if (lines.length === 0) throw new InputError(`--from: there is no recipe under ${given}`);
  const content = `# One ID a line. A file's ID selects all its variants.\n${lines.join("\n")}\n`;
  const list = { path: join(root, "testlists", `testlist_${name}.txt`), content };
  return { wrappers: [...wrappers.values()], list, warnings };
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}
