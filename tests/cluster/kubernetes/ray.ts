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

/** Plays KubeRay for one RayJob: its head runs the entrypoint as Ray's supervisor would, with its output set aside. */
export async function playHead(nodes, { metadata, spec }) {
  const path = `${rayJobsIn(nodes.namespace)}/${metadata.name}`;
  const { template } = structuredClone(spec.rayClusterSpec.headGroupSpec);
  const name = `${metadata.name}-head`;
  const script = 'trap exit TERM; (exec sh -c "$0" >/dev/null 2>&1); echo "driver: $?"; sleep 600 & wait';
  template.spec.containers[0].command = ["sh", "-c", script, spec.entrypoint];
  const labels = { ...template.metadata.labels, "ray.io/node-type": "head" };
  await api("PATCH", path, { spec: { suspend: false } });
  await api("POST", nodes.namespace.pathOf("pods"), { metadata: { name, labels }, spec: template.spec });
  await api("PATCH", `${path}/status`, { status: { jobDeploymentStatus: "Running", jobStatus: "RUNNING" } });
  const pod = await until(() => nodes.pods.find((each) => each.name === name));
  await nodes.podThatSaid("driver: ", { container: "ray-head", nth: nodes.pods.indexOf(pod) });
}
