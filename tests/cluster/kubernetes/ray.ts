import { until } from "../../schedulers/jobs.ts";
import { api } from "./control-plane.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const [text, whole, flag] = ["string", "integer", "boolean"].map((type) => ({ type }));
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const object = (properties, required = []) => ({ type: "object", properties, required });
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

export async function installRayJobs() {
  const schema = { openAPIV3Schema: object({ spec: SPEC, status: open }) };
  const versions = [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} } }];
  const spec = { group: "ray.io", scope: "Namespaced", names: { kind: "RayJob", plural: "rayjobs" }, versions };
  await api("POST", CRDS, { metadata: { name: "rayjobs.ray.io" }, spec }).catch((error) => {
    if (error.status !== 409) throw error;
    return api("PATCH", `${CRDS}/rayjobs.ray.io`, { spec });
  });
  await until(() => api("GET", rayJobsIn({ name: "default" })).catch(() => undefined));
}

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
