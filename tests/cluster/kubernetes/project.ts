import { createProject } from "../../support/project.ts";
import { PlayedNodes } from "./node.ts";

/** A project whose jobs go to a namespace of its own, where the test plays the nodes. */
export async function kubernetesProject(context, files, { kubernetes = {}, namespaceLabels = {} } = {}) {
  const nodes = await PlayedNodes.start(context, namespaceLabels);
  const project = createProject(
    {
      "disagg.yaml": { scheduler: "kubernetes", poll_interval: "1s" },
      "srtslurm.yaml": { kubernetes: { queue: "gpus", ...kubernetes } },
      ...files,
    },
    { env: nodes.namespace.env, context },
  );
  return { nodes, namespace: nodes.namespace, project };
}
