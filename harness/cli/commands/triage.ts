import { existsSync } from "node:fs";
import { InputError } from "../../support/errors.ts";
import { redact, secretValues } from "../../support/redact.ts";
import { loadRules, triage } from "../../triage/index.ts";
import { logsAt } from "../../triage/logs.ts";
import { printJson, type Register } from "../command.ts";

export const register: Register = (command) => {
  command
    .argument("<path...>", "logs or job folders, the likelier culprits first")
    .option("--rules <file>", "a YAML file of further rules")
    .option("--json", "print JSON")
    .action(async (paths: string[], options: { rules?: string; json?: boolean }) => {
      const rules = loadRules(options.rules);
      for (const path of paths) {
        if (!existsSync(path)) throw new InputError(`${path} does not exist`);
        if ((await logsAt([path])).length > 0) continue;
        throw new InputError(`${path} is neither a plain file nor a folder with logs (*.log, *.out, *.err)`);
      }
      const found = await triage(paths, rules);
      const hide = (text: string): string => redact(text, secretValues(process.env));
      const evidence = found.evidence && { ...found.evidence, text: hide(found.evidence.text) };
      const cause = { ...found, message: hide(found.message), evidence };
      if (options.json) return printJson(cause);
      console.log(`${cause.class}: ${cause.message}`);
      if (cause.evidence) console.log(`  ${cause.evidence.file}:${cause.evidence.line}: ${cause.evidence.text}`);
      if (cause.hint) console.log(`  ${cause.hint}`);
    });
};
