import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { type Adoption, adoptRecipes } from "../../suite/adopt.ts";
import { type NewFile, starterFiles, vitestConfigIn } from "../../suite/starter.ts";
import { InputError, writeFailure } from "../../support/errors.ts";
import { printJson, type Register, warn } from "../command.ts";
import { projectFrom } from "../selection.ts";

export const register: Register = (command) => {
  command
    .option("--from <folder>", "also write a wrapper for each recipe there, and a list of them")
    .option("--json", "print JSON")
    .action(init);
};

function init({ from, json }: { from?: string; json?: boolean }): void {
  const project = projectFrom({});
  const adoption = from === undefined ? undefined : adoptRecipes(from, project);
  const files = [...starterFiles(project.settings), ...(adoption ? [...adoption.wrappers, adoption.list] : [])];
  const written = new Set(files.filter(writeIfAbsent));
  const shown = (path: string): string => relative(project.cwd, path);

  for (const warning of adoption?.warnings ?? []) warn(warning);
  if (adoption && !written.has(adoption.list) && adoption.wrappers.some((file) => written.has(file))) {
    warn(`${shown(adoption.list.path)} was there already: add the new wrappers to it`);
  }
  const config = vitestConfigIn(project.settings.root);
  if (config && !readFileSync(config, "utf8").includes("disagg-harness")) {
    warn(`add to ${shown(config)}: import { disagg } from "disagg-harness"; and, in its config, plugins: [disagg()]`);
  }
  if (json) {
    const kept = files.filter((file) => !written.has(file));
    printJson({ written: [...written].map(({ path }) => shown(path)), kept: kept.map(({ path }) => shown(path)) });
    return;
  }
  for (const file of files) console.log(`${written.has(file) ? "wrote" : "kept "} ${shown(file.path)}`);
  console.log(`\nNext:\n  ${nextCommands(adoption).join("\n  ")}`);
}

function writeIfAbsent({ path, content }: NewFile): boolean {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return false;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: "wx" });
    return true;
  } catch (error) {
    throw new InputError(writeFailure(path, error));
  }
}

function nextCommands(adoption: Adoption | undefined): string[] {
  if (!adoption) return ["DISAGG=1 DISAGG_SCHEDULER=local npx vitest --testlist testlist_local.txt"];
  const list = `--testlist ${basename(adoption.list.path)}`;
  return [`npx disagg validate ${list}`, `DISAGG=1 npx vitest ${list} --simulate`];
}
