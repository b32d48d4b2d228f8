import { HOST_PATH_TYPES, TOPOLOGIES } from "../../model/pods.ts";
import { choice, count, type Field, flag, integer, line, lineMap, list, mapOf, section } from "../fields.ts";

const NAME = "[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?";
export const name = (description: string, more?: Field) =>
  line(description, { pattern: `^${NAME}$`, expected: "a name of lower-case letters, digits, - and .", ...more });
export const quantity = (description: string, more?: Field) =>
  line(description, {
    pattern: "^\\d+(\\.\\d+)?(m|[kMGTP]|[KMGTP]i)?$",
    expected: "a quantity such as 500m, 8 or 64Gi",
    ...more,
  });

export const kubernetes = section("For `scheduler: kubernetes`. A config's keys win over the site file's.", {
  namespace: name("Where jobs run. The kubeconfig's own if absent."),
  queue: name("A Kueue LocalQueue. With one, a job is created suspended, for Kueue to admit whole."),
  priority_tier: choice(
    ["default", "priority"],
    "Sets both priority classes to `taugrid-default` or `taugrid-priority`.",
  ),
  workload_priority_class: name("Kueue's WorkloadPriorityClass. It wins over `priority_tier`."),
  pod_priority_class: name("The Pods' PriorityClass. It wins over `priority_tier`."),
  topology: choice(TOPOLOGIES, "How close together Kueue must place the Pods."),
  gpu_class: name("Selects nodes by the label `tau.azure.com/gpu-class`, unless it is `any`."),
  node_selector: lineMap("Labels that a node must have."),
  tolerations: list(
    section("", {
      key: line("The taint's key. Any, if absent."),
      operator: choice(["Equal", "Exists"], "`Exists` takes any value.", { default: "Equal" }),
      value: line("The taint's value.", { minLength: 0 }),
      effect: choice(["NoSchedule", "PreferNoSchedule", "NoExecute"], "The taint's effect. Any, if absent."),
      toleration_seconds: integer("Under `NoExecute`: how long a Pod may stay."),
    }),
    "Taints that every Pod tolerates. Those with GPUs also tolerate `nvidia.com/gpu` and `sku=gpu`.",
  ),
  gpu_resource_mode: choice(
    ["device-plugin", "nvidia", "mig", "dra"],
    "How a Pod asks for GPUs. `nvidia` is `device-plugin`.",
    {
      default: "device-plugin",
    },
  ),
  mig_profile: line("The slice to ask for under `mig`.", {
    pattern: "^\\d+g\\.\\d+gb$",
    expected: "a profile such as 1g.18gb",
  }),
  gpu_claim_template: name("Under `dra`: the ResourceClaimTemplate that gives one Pod its GPUs."),
  imex: section("NVLink across nodes, as on GB200. It needs NVIDIA's DRA driver.", {
    enabled: flag("Make a ComputeDomain for each job, and give each Pod with GPUs its IMEX channel.", {
      default: false,
    }),
    claim_template: name("The ResourceClaimTemplate of an existing ComputeDomain, to use instead."),
  }),
  cpu_request: quantity("CPU for the container that holds the GPUs."),
  cpu_limit: quantity("Its CPU limit, and that of each further image."),
  memory_request: quantity("Its memory."),
  memory_limit: quantity("Its memory limit, likewise."),
  shared_memory: quantity("The size of `/dev/shm`.", { default: "16Gi" }),
  rdma: section("RDMA for that container.", {
    enabled: flag("Add the capabilities IPC_LOCK, SYS_RESOURCE and DAC_OVERRIDE.", { default: false }),
    resource_name: line("A device to ask for as well, such as `rdma/rdma_shared_device_a`."),
    count: count("How many of it.", { default: 1 }),
  }),
  data_pvc: name("A claim to mount at `/data`. Models and mounts under `/data` come from it."),
  mount_types: mapOf(
    choice(HOST_PATH_TYPES, ""),
    "What a mount's source is, by path, where its name misleads: such as `/dev/gdrdrv: CharDevice`.",
  ),
  result_pvc: name("A claim that keeps a whole copy of each job's folder, under `disagg/`."),
  result_size_mib: count("How much of a job's folder can reach the runner, compressed.", { default: 18, maximum: 240 }),
  env_secret: mapOf(
    line("", { pattern: `^${NAME}:[-.\\w]+$`, expected: "SECRET:KEY" }),
    "Variables from Secrets in the namespace, as `NAME: SECRET:KEY`.",
  ),
  security: section("The Pods' privileges.", {
    mode: choice(["default", "restricted"], "`restricted` meets the Pod Security Standard of that name.", {
      default: "default",
    }),
  }),
  ttl_seconds_after_finished: count("How long an ended job waits for a harness that is away.", {
    default: 345_600,
    maximum: 2_147_483_647,
  }),
  service_account: name("The Pods' service account."),
  image_pull_secrets: list(name(""), "Secrets for private registries."),
});
