import { check } from "../config/check.ts";
import { flag, line, list, section } from "../config/fields.ts";
import { ConfigError, inOrder } from "../config/problems.ts";
import { problemAt } from "../config/tree.ts";
import { readYaml } from "../config/yaml.ts";
import { didYouMean } from "../support/nearest.ts";
import { CLASS_NAMES } from "./classes.ts";
import { portabilityProblem } from "./portable.ts";
import type { Rules } from "./rule.ts";

const RULE = section(
  "A line that shows a failure's cause.",
  {
    hint: line("What to do about it."),
    fatal: flag("End the job as soon as a server prints the line."),
  },
  {
    required: {
      class: line("A built-in class, or the site's own.", {
        pattern: "^(?!none$)[a-z][a-z0-9_]*$",
        expected: "a class in lower case, such as gpu_fault, other than none",
      }),
      pattern: line("A POSIX extended expression."),
    },
  },
);

const FILE = section("A site's triage rules.", {
  rules: list(RULE, "Tried before the built-in rules."),
  harmless: list(line("A POSIX extended expression."), "Lines that are never evidence, and never end a job."),
});

/** Throws a ConfigError with every problem of the file. */
export function readSiteRules(file: string): Rules {
  const { tree } = readYaml(file);
  const { value, errors } = check(tree, FILE);
  if (errors.length > 0) throw new ConfigError(...inOrder(errors));
  const { rules = [], harmless = [] } = value;
  const refuse = (message: string | undefined, ...path: (string | number)[]): void => {
    if (message) errors.push(problemAt(tree, path, message));
  };
  for (const [index, rule] of rules.entries()) {
    refuse(portabilityProblem(rule.pattern), "rules", index, "pattern");
    if (CLASS_NAMES.includes(rule.class) || rule.hint) continue;
    const suggestion = didYouMean(rule.class, CLASS_NAMES);
    refuse(`${rule.class} is not a built-in class, so the rule needs a hint.${suggestion}`, "rules", index, "class");
  }
  for (const [index, pattern] of harmless.entries()) refuse(portabilityProblem(pattern), "harmless", index);
  if (errors.length > 0) throw new ConfigError(...inOrder(errors));
  return { rules: rules.map((rule) => ({ ...rule, weight: "cause" })), harmless };
}
