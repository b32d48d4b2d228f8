import type { Phase, Step } from "../model/plan.ts";
import { refsIn, type Text } from "../model/text.ts";
import { groupBy } from "../support/group-by.ts";
import type { Draft } from "./draft.ts";
import { componentOf } from "./placement.ts";

const OLDEST_NODE = 18;
const USE_SETTINGS = "set node to its path on the compute nodes, or node_image to an image that has it";
const USE_OWN_IMAGE = "the built-in client and evaluator need it in their container_image";

export function nodeCommand({ nodeImage }: Pick<Draft, "nodeImage">): Text {
  return nodeImage ? "node" : { ref: "nodejs" };
}

/** Login nodes are often of another architecture, and that must not show only after the model has loaded. */
export function nodeCheckPhase({ components, nodeImage }: Draft, phases: Phase[]): Phase {
  const nodeOf = (step: Step): number => step.nodes[0] ?? 0;
  const users = phases
    .flatMap(({ steps }) => steps)
    .filter((step) => refsIn(step.argv).some(({ ref }) => ref === "agent"))
    .sort((a, b) => nodeOf(a) - nodeOf(b));
  // The nodes of a component are alike.
  const alike = groupBy(users, (step) => `${componentOf(nodeOf(step), components)} ${step.container?.image}`);
  const steps = [...alike.values()]
    .flatMap((group) => group.slice(0, 1))
    .map((user, index): Step => {
      const { container, env, argv } = user;
      const remedy = container && container.image !== nodeImage ? USE_OWN_IMAGE : USE_SETTINGS;
      return {
        name: `node_check${index > 0 ? `_${index}` : ""}`,
        role: "node_check",
        kind: "task",
        fatal: true,
        nodes: [nodeOf(user)],
        ...(container && { container }),
        env: env.PATH ? { PATH: env.PATH } : {},
        argv: ["bash", "-c", checkScript(remedy), ...argv.slice(0, 1)],
        log: "node_check.out",
      };
    });
  return { name: "check Node.js", stage: "startup", parallel: true, steps };
}

function checkScript(remedy: string): string {
  return [
    `"$0" -e 'process.exit(parseInt(process.versions.node) >= ${OLDEST_NODE} ? 0 : 1)' && exit`,
    `echo "Node.js ${OLDEST_NODE} or later does not run as $0 on $(uname -n) ($(uname -m)): ${remedy}" >&2`,
    "exit 1",
  ].join("\n");
}
