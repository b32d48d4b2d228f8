import { readFileSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { renderManifests } from "../../harness/schedulers/kubernetes/manifests.ts";
import { jobRequest } from "../../harness/suite/job-request.ts";
import { planTest } from "../../harness/suite/planned.ts";
import { loadRules } from "../../harness/triage/index.ts";
import { folderWith, load, matching, SGLANG } from "../dialects/load.ts";

const settings = { scheduler: "kubernetes" };
const TRTLLM = (nodes) => `schema: 2
model: {path: /models/m, container: engine}
engine: trtllm
resources: {gpus_per_node: 4}
roles: {agg: {nodes: ${nodes}, workers: 1}}
benchmark: {type: sa-bench, isl: 8, osl: 4, concurrencies: [2]}
`;

const KVBENCH = (keys) => `model: {container: fabric}
benchmark: {type: nixl-kvbench, model: m.yaml, model_cfg: c.yaml, ${keys}}
`;

const planned = (text, options = {}) => planTest(load(text, options)[0], settings);
const errorsOf = (text) => planned(text).errors.map(({ key, message }) => `${key} ${message}`);

function rendered(text, options = {}) {
  const { case: testCase, plan, errors } = planned(text, options);
  expect(errors).toEqual([]);
  const handle = { name: "9 An_awkward/and-very-long-name-for-a-test.20300101-000000.1", dir: "/r", since: 0 };
  const manifests = renderManifests(jobRequest(testCase, plan, handle, { settings, rules: loadRules() }));
  const job = manifests.at(-1);
  return { manifests, job, pod: job.spec.template.spec, main: job.spec.template.spec.containers[0] };
}

test("the site's settings, with the config's over them, reach the Job and the container that has the GPUs", () => {
  const site = {
    kubernetes: {
      namespace: "perf",
      queue: "site",
      priority_tier: "priority",
      gpu_class: "gb200-192gb",
      node_selector: { pool: "a" },
      rdma: { enabled: true, resource_name: "rdma/ib" },
    },
  };
  const own =
    "kubernetes: {queue: mine, topology: same-site, node_selector: {rack: 7}, cpu_request: 8, memory_limit: 64Gi}";
  const { manifests, job, pod, main } = rendered(`${SGLANG}resources: {gpus_per_node: 4}\n${own}`, { site });
  expect(manifests.map(({ kind, metadata }) => `${kind} ${metadata.namespace}`)).toEqual([
    "ConfigMap perf",
    "Service perf",
    "Job perf",
  ]);
  expect(job.metadata.name).toMatch(/^an-awkward-[a-z0-9-]{1,36}$/);
  expect(job.metadata.labels).toMatchObject({
    "kueue.x-k8s.io/queue-name": "mine",
    "kueue.x-k8s.io/priority-class": "taugrid-priority",
  });
  expect(job.spec).toMatchObject({ suspend: true, completionMode: "Indexed", completions: 1, backoffLimitPerIndex: 0 });
  expect(job.spec.template.metadata.annotations).toEqual({
    "kueue.x-k8s.io/podset-required-topology": "tau.azure.com/site",
  });
  expect(pod.nodeSelector).toEqual({ pool: "a", rack: "7", "tau.azure.com/gpu-class": "gb200-192gb" });
  expect(main).toMatchObject({ name: "main", image: "engine" });
  expect(main.resources).toEqual({
    requests: { cpu: "8", "nvidia.com/gpu": "4", "rdma/ib": "1" },
    limits: { memory: "64Gi", "nvidia.com/gpu": "4", "rdma/ib": "1" },
  });
  expect(JSON.stringify(pod.containers.slice(1))).not.toMatch(/nvidia\.com|IPC_LOCK/);
});

test("GPUs come by MIG or by DRA", () => {
  const withMode = (keys) => rendered(`${SGLANG}resources: {gpus_per_node: 2}\nkubernetes: {${keys}}`);
  expect(withMode("gpu_resource_mode: mig, mig_profile: 1g.18gb").main.resources.limits).toEqual({
    "nvidia.com/mig-1g.18gb": "2",
  });
  const { pod, main } = withMode("gpu_resource_mode: dra, gpu_claim_template: two");
  expect(pod.resourceClaims).toEqual([{ name: "gpu", resourceClaimTemplateName: "two" }]);
  expect(main.resources).toEqual({ requests: {}, limits: {}, claims: [{ name: "gpu" }] });
});

test("a model under /data comes from the claim, and any other from the node", () => {
  const mountOf = ({ pod, main }) => {
    const mount = main.volumeMounts.find(({ mountPath }) => mountPath === "/model");
    return { ...mount, ...pod.volumes.find(({ name }) => name === mount.name) };
  };
  expect(mountOf(rendered(SGLANG))).toMatchObject({ hostPath: { path: "/models/m", type: "Directory" } });
  expect(mountOf(rendered(`${SGLANG.replace("/models", "/data/models")}kubernetes: {data_pvc: big}`))).toMatchObject({
    subPath: "models/m",
    persistentVolumeClaim: { claimName: "big" },
  });
});

test("each path on the node has a type, so that a missing one is not made empty", () => {
  const mounts = "container_mounts: {/llama-3.1: /a, /fix.py: /b, /dev/gdrdrv: /c}";
  const own = "kubernetes: {mount_types: {/dev/gdrdrv: CharDevice}}";
  const { pod } = rendered(`${SGLANG.replace("/models/m", "/m.gguf")}setup_script: /tools/setup\n${mounts}\n${own}`);
  const paths = pod.volumes.flatMap(({ hostPath }) => (hostPath ? `${hostPath.path} ${hostPath.type}` : []));
  expect(paths.sort()).toEqual([
    "/dev/gdrdrv CharDevice",
    "/fix.py File",
    "/llama-3.1 Directory",
    "/m.gguf Directory",
    "/tools/setup File",
  ]);
});

test("tolerations add to those of Pods with GPUs", () => {
  const site = {
    kubernetes: { tolerations: [{ key: "arch", value: "arm64", effect: "NoExecute", toleration_seconds: 9 }] },
  };
  expect(rendered(SGLANG, { site }).pod.tolerations).toMatchObject([
    { key: "sku" },
    { key: "nvidia.com/gpu" },
    { key: "arch", value: "arm64", effect: "NoExecute", tolerationSeconds: 9 },
  ]);
});

test("an IMEX channel comes from the job's own ComputeDomain or from a named template, and keeps Pods in one clique", () => {
  const twoNodes = (keys) =>
    rendered(`${SGLANG}resources: {gpus_per_node: 4}\nkubernetes: {${keys}}`, { set: ["roles.agg.nodes=2"] });
  const { manifests, job, pod, main } = twoNodes("imex: {enabled: true}");
  const { name } = job.metadata;
  expect(manifests[1]).toMatchObject({
    kind: "ComputeDomain",
    spec: { numNodes: 2, channel: { resourceClaimTemplate: { name } } },
  });
  expect(pod.resourceClaims).toEqual([{ name: "imex-channel", resourceClaimTemplateName: name }]);
  expect(main.resources).toMatchObject({ claims: [{ name: "imex-channel" }], limits: { "nvidia.com/gpu": "4" } });
  expect(JSON.stringify(pod.affinity.podAffinity)).toContain("nvidia.com/gpu.clique");

  const shared = twoNodes("imex: {claim_template: rack}, topology: same-accelerator-domain");
  expect(shared.manifests.map(({ kind }) => kind)).toEqual(["ConfigMap", "Service", "Job"]);
  expect([shared.pod.resourceClaims[0].resourceClaimTemplateName, shared.pod.affinity]).toEqual(["rack", undefined]);
});

test("a secret is only ever referred to", () => {
  const { manifests, main, job } = rendered(
    `${SGLANG}environment: {HF_TOKEN: planted-value}\nkubernetes: {env_secret: {WANDB: keys:wandb}}`,
  );
  expect(JSON.stringify(manifests)).not.toMatch(/planted-value|cGxhbnRlZC12YWx1/);
  expect(JSON.parse(manifests[0].data["pod.json"]).hiddenVariables).toEqual(["WANDB"]);
  expect(main.env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? [])).toEqual([
    { name: job.metadata.name, key: expect.stringContaining("HF_TOKEN") },
    { name: "keys", key: "wandb" },
  ]);
});

test("steps that share a container run its setup script and its install once, and none goes on before that", async () => {
  const work = (name) => `sleep 0.2; echo ${name} >>done`;
  const dir = folderWith({ "fix.sh": work("setup"), "scripts/install-dynamo.sh": work("install") });
  const script = rendered(`${SGLANG}setup_script: ${dir}/fix.sh\ndynamo: {install: true}`).manifests[0].data["job.sh"];
  const preludes = script
    .split("\n\n")
    .flatMap((step) => step.match(/^.*(fix|install-dynamo)\.sh.*9>>.*$/gm)?.join("\n") ?? []);
  expect(preludes.length).toBeGreaterThan(1);
  const here = (prelude) => `set -e\n${prelude.replaceAll(/\/disagg\/run|\/logs/g, dir)}\ncat done`;
  const steps = await Promise.all(preludes.map((prelude) => execa("bash", ["-c", here(prelude)], { cwd: dir })));
  expect(steps.map(({ stdout }) => stdout)).toEqual(preludes.map(() => "setup\ninstall"));
  expect(readFileSync(`${dir}/done`, "utf8")).toBe("setup\ninstall\n");
});

test("a rehearsal asks for no GPU", () => {
  const { plan } = planTest(load(SGLANG)[0], { ...settings, simulate: true });
  expect(plan.allocation).toMatchObject([{ nodes: 1, gpusPerNode: 0 }]);
});

test("an MPI worker on one node is started by mpirun", () => {
  expect(rendered(TRTLLM(1)).manifests[0].data["job.sh"]).toMatch(/exec mpirun .* -n 4 .*trtllm-llmapi-launch/s);
});

test.for([
  [SGLANG.replace("engine}", "/images/e.sqsh}"), /^model.container \/images\/e.sqsh is an image file/],
  [SGLANG.replace("engine}", "'nvcr.io#nvidia/e:1'}"), /^model.container .* write nvcr.io\/nvidia\/e:1$/],
  [TRTLLM(2), /^roles.agg agg is an MPI worker across 2 nodes/],
  [`${SGLANG}sbatch_directives: {mem: "0"}`, /^sbatch_directives.mem mem is an option of Slurm/],
  [`${SGLANG}srun_options: {cpu-bind: none}`, /^srun_options.cpu-bind /],
  [`${SGLANG}kubernetes: {gpu_resource_mode: mig}`, /mig needs mig_profile/],
  [`${SGLANG}kubernetes: {security: {mode: restricted}}`, /\/models\/m is a path on the node/],
  [`${SGLANG}environment: {LONG: ${"x".repeat(1_020_000)}}`, /a ConfigMap holds 1024/],
  [
    KVBENCH('backend: GDS, device_list: "1:F:/a.bin", total_buffer_size: 1mb'),
    /cannot mount a file that its job makes/,
  ],
  [
    `${KVBENCH("git_repos: [{url: /r.git, commit: a}]")}resources: {nodes: 2}`,
    /git_repos a clone is made in the first Pod/,
  ],
  [`${SGLANG}kubernetes: {tolerations: [{effect: NoSchedule}]}`, /^kubernetes.tolerations\[0\] .* needs a key/],
  [`${SGLANG}kubernetes: {qeue: a}`, /^kubernetes.qeue .*queue/],
])("what cannot run there is refused by name: %#", ([text, expected]) => {
  expect(errorsOf(text)).toEqual(matching(expected));
});
