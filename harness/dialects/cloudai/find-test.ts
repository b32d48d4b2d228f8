import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { readToml } from "../../config/toml.ts";
import { textOf, treeAt } from "../../config/tree.ts";
import { InputError } from "../../support/errors.ts";
import { didYouMean } from "../../support/nearest.ts";
import { readTextFile } from "../../support/text-file.ts";

const LEVELS_UP = 3;
const TEST_FOLDERS = "{test,tests,_test,_tests}/**/*.toml";

/**
 * Finds a test by its `name`, which need not be its file's. CloudAI is told a folder on its command line. Here it is
 * `folders`, or else the scenario's own folder and then the nearest `test` folder, as in CloudAI's `conf`.
 */
export function findTestFile(name: string, scenario: string, folders: string[]): { path: string } | { fault: string } {
  const home = dirname(scenario);
  const places =
    folders.length > 0
      ? folders.map((folder) => [folder, "**/*.toml"] as const)
      : [
          [home, "*.toml"] as const,
          ...Array.from({ length: LEVELS_UP }, (_, up) => [join(home, "../".repeat(up)), TEST_FOLDERS] as const),
        ];
  const seen: string[] = [];
  for (const [cwd, pattern] of places) {
    const paths = globSync(pattern, { cwd: resolve(cwd), expandDirectories: false }).map((file) => join(cwd, file));
    const named = paths.sort().filter((each) => isCalled(name, each, seen));
    // test_scenario/gb200 goes with test/gb200.
    const mirrored = named.filter((each) => basename(dirname(each)) === basename(resolve(home)));
    const [path, twin] = mirrored.length > 0 ? mirrored : named;
    if (twin) return { fault: `two tests are named ${name}: ${path} and ${twin}` };
    if (path) return { path };
  }
  const where = folders.length > 0 ? `under ${folders.join(", ")}` : "beside this file or in a test folder near it";
  const advice = didYouMean(name, seen) || " A file that extends this one can name the folder in tests_dir.";
  return { fault: `no test is named ${name} ${where}.${advice}` };
}

export function relativeTo(file: string, folder: string): string {
  return isAbsolute(folder) ? folder : join(dirname(file), folder);
}

function isCalled(name: string, path: string, seen: string[]): boolean {
  let firstName: string | undefined;
  try {
    const text = readTextFile(path);
    if (!text.includes("test_template_name") || /^\s*\[\[\s*Tests\s*\]\]/m.test(text)) return false;
    firstName = /^\s*name\s*=\s*["'](.*?)["']/m.exec(text)?.[1];
    if (firstName) seen.push(firstName);
    return text.includes(name) && textOf(treeAt(readToml(path).tree, ["name"])) === name;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // If it seems to be the one, reading it again reports what is wrong with it.
    return firstName === name;
  }
}
