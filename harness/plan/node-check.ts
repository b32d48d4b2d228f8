import type { Phase, Step } from "../model/plan.ts";
import { refsIn, type Text } from "../model/text.ts";
import type { Draft } from "./draft.ts";
import { byComponent } from "./placement.ts";
import { inNodeImage } from "./workers.ts";

const OLDEST_NODE = 18;
const CHECK = [
  `"$0" -e 'process.exit(parseInt(process.versions.node) >= ${OLDEST_NODE} ? 0 : 1)' && exit`,
  `echo "Node.js ${OLDEST_NODE} or later does not run as $0 on $(uname -n) ($(uname -m)): set node to its path on the compute nodes, or node_image to an image that has it" >&2`,
  "exit 1",
].join("\n");

export function nodeCommand({ nodeImage }: Pick<Draft, "nodeImage">): Text {
  return nodeImage ? "node" : { ref: "nodejs" };
}

/** Login nodes are often of another architecture, and that must not show only after the model has loaded. */
export function nodeCheckPhase(draft: Draft, phases: Phase[]): Phase {
  const users = phases
    .flatMap(({ steps }) => steps)
    .filter((step) => refsIn(step.argv).some(({ ref }) => ref === "agent"));
  const nodes = [...new Set(users.map((step) => step.nodes[0] ?? 0))].sort((a, b) => a - b);
  const steps = byComponent(nodes, draft.components).map(
    (group, index): Step => ({
      name: `node_check${index > 0 ? `_${index}` : ""}`,
      role: "node_check",
      kind: "task",
      fatal: true,
      // The nodes of a component are alike.
      nodes: group.slice(0, 1),
      ...inNodeImage(draft),
      env: {},
      argv: ["bash", "-c", CHECK, nodeCommand(draft)],
      log: "node_check.out",
    }),
  );
  return { name: "check Node.js", stage: "startup", parallel: true, steps };
}
