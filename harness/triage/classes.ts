const CLASSES: Record<string, [message: string, hint: string]> = {
  gpu_oom: [
    "A GPU ran out of memory",
    "Lower the batch size, context length or memory fraction, or give the worker more GPUs. If little was free at start-up, look for a leftover process on the node.",
  ],
  host_oom: [
    "A node ran out of host memory",
    "Ask for more memory (on Slurm, mem: 0 takes the node's all; on Kubernetes, memory_limit), enlarge /dev/shm, or load fewer things at once.",
  ],
  gpu_fault: [
    "A GPU faulted",
    "Check the node with nvidia-smi -q and dmesg for Xid and ECC errors. A fault that repeats on other nodes is a bug in a kernel.",
  ],
  collective: [
    "Communication between ranks failed (NCCL, NVSHMEM, DeepEP or Gloo)",
    "Look for a rank that died or hung first. Otherwise rerun with NCCL_DEBUG=INFO, and check the fabric and NCCL_SOCKET_IFNAME.",
  ],
  kv_transfer: [
    "The KV cache could not be moved between workers",
    "Check that both workers are alive, and that their transfer backend, RDMA devices (UCX_NET_DEVICES, UCX_TLS) and addresses agree.",
  ],
  container: [
    "The container did not start",
    "Check the image's name, architecture and registry credentials, and that every mount's source exists on the compute nodes.",
  ],
  bad_argument: [
    "A program refused its arguments or its configuration",
    "Compare what `disagg plan` shows with the options of the version in the image.",
  ],
  model_load: [
    "The model could not be loaded",
    "Check that the model's folder is complete and mounted, that HF_TOKEN grants access, and that the engine knows its architecture.",
  ],
  port_in_use: [
    "A port was already in use",
    "Look for a leftover process or another job on the node; ask for exclusive nodes.",
  ],
  discovery: [
    "etcd or NATS could not be reached",
    "Read their logs, and check network_interface. If leases expire under load, give them a node of their own.",
  ],
  time_limit: ["The job reached its time limit", "Raise the time limit, or find the step at which the logs stop."],
  node_failure: ["A node failed", "Run the test again, and report the node if it fails repeatedly."],
  preempted: ["The job was preempted", "Run the test again, or use a partition or QOS that is not preempted."],
  disk_full: [
    "A disk or a quota is full",
    "Free space in the output folder, /tmp, the model cache or enroot's cache and data paths.",
  ],
  unknown: [
    "Something failed, for a reason that no rule knows",
    "Read the log around this line. If it comes again, add a triage rule for it.",
  ],
};

export const CLASS_NAMES: string[] = Object.keys(CLASSES);

export function hintFor(className: string): string | undefined {
  return Object.hasOwn(CLASSES, className) ? CLASSES[className]?.[1] : undefined;
}

export function messageFor(className: string): string {
  return (Object.hasOwn(CLASSES, className) && CLASSES[className]?.[0]) || `The site's rule for ${className} matched`;
}
