import { until } from "../../schedulers/jobs.ts";
import { api } from "./control-plane.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

export const [text, whole, flag] = ["string", "integer", "boolean"].map((type) => ({ type }));
export const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
export const object = (properties, required = []) => ({ type: "object", properties, required });

/** A minimal CRD, with no controller. A strict create checks a manifest against `specSchema`. */
export async function installKind(apiVersion, kind, specSchema) {
  const [group, version] = apiVersion.split("/");
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: object({ spec: specSchema, status: open }) };
  const versions = [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }];
  const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
  await api("POST", CRDS, { metadata: { name: `${plural}.${group}` }, spec }).catch((error) => {
    if (error.status !== 409) throw error;
    return api("PATCH", `${CRDS}/${plural}.${group}`, { spec });
  });
  await until(() => api("GET", `/apis/${apiVersion}/${plural}`).catch(() => undefined));
}

export const computeDomainsIn = ({ name }) => `/apis/resource.nvidia.com/v1beta1/namespaces/${name}/computedomains`;

/** Names and types as in computedomain.go of NVIDIA's DRA driver. */
export function installComputeDomains() {
  const channel = object({ resourceClaimTemplate: object({ name: text }, ["name"]) }, ["resourceClaimTemplate"]);
  return installKind("resource.nvidia.com/v1beta1", "ComputeDomain", object({ numNodes: whole, channel }, ["channel"]));
}
