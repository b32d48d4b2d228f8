import { join } from "node:path";
import { until } from "../../schedulers/jobs.ts";
import { api } from "./control-plane.ts";
import { flag, installKind, object, open, text, whole } from "./custom-resources.ts";

const group = { template: open, rayStartParams: { type: "object", additionalProperties: text } };

/** Names and types as in KubeRay's rayjob_types.go and raycluster_types.go (ray.io/v1), so a strict create checks them. */
const SPEC = object({
  activeDeadlineSeconds: whole,
  entrypoint: text,
  runtimeEnvYAML: text,
  shutdownAfterJobFinishes: flag,
  submissionMode: { type: "string", enum: ["K8sJobMode", "HTTPMode", "InteractiveMode"] },
  submitterPodTemplate: open,
  suspend: flag,
  ttlSecondsAfterFinished: whole,
  rayClusterSpec: object(
    {
      rayVersion: text,
      headGroupSpec: object(group, ["template"]),
      workerGroupSpecs: {
        type: "array",
        items: object({ ...group, groupName: text, replicas: whole, minReplicas: whole, maxReplicas: whole }, [
          "groupName",
          "template",
        ]),
      },
    },
    ["headGroupSpec"],
  ),
});

export const rayJobsIn = ({ name }) => `/apis/ray.io/v1/namespaces/${name}/rayjobs`;

export const installRayJobs = () => installKind("ray.io/v1", "RayJob", SPEC);

/**
 * Plays KubeRay for one RayJob. Its head runs the entrypoint as Ray's supervisor would, with its output in a file,
 * which the submitter then prints. Resolves with the head.
 */
export async function playCluster(nodes, { metadata, spec }) {
  const path = `${rayJobsIn(nodes.namespace)}/${metadata.name}`;
  const start = async (role, template, command, lastWords) => {
    const name = `${metadata.name}-${role}`;
    const [first, ...others] = template.spec.containers;
    await api("POST", nodes.namespace.pathOf("pods"), {
      metadata: { name, labels: { ...template.metadata.labels, "ray.io/node-type": role } },
      spec: { ...template.spec, containers: [{ ...first, command }, ...others] },
    });
    const pod = await until(() => nodes.pods.find((each) => each.name === name));
    return nodes.podThatSaid(lastWords, { container: first.name, nth: nodes.pods.indexOf(pod) });
  };
  await api("PATCH", path, { spec: { suspend: false } });
  await api("PATCH", `${path}/status`, { status: { jobDeploymentStatus: "Running", jobStatus: "RUNNING" } });
  const drive = 'trap exit TERM; (exec sh -c "$0" >/disagg/run/driver 2>&1); echo "driver: $?"; sleep 600 & wait';
  const { template } = spec.rayClusterSpec.headGroupSpec;
  const head = await start("head", template, ["sh", "-c", drive, spec.entrypoint], "driver: ");
  const { image } = spec.submitterPodTemplate.spec.containers[0];
  nodes.images[image] = { "/driver": join(head.dir, "volumes/disagg-run/driver") };
  await start("submitter", spec.submitterPodTemplate, ["sh", "-c", "cat /driver; echo Job over"], "Job over");
  return head;
}
