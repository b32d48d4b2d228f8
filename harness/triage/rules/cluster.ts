import { type Rule, rulesOf } from "../rule.ts";

/** What Slurm, the kernel, Pyxis and enroot print. */
export const CLUSTER_RULES: Rule[] = [
  ...rulesOf(
    "node_failure",
    "eviction",
    `
      DUE TO NODE FAILURE
      error: Node failure on
      Job [0-9]+ .*(failed|killed|terminated) due to node failure
      (State|STATE|state)[=:] ?NODE_FAIL
    `,
  ),
  ...rulesOf(
    "preempted",
    "eviction",
    `
      DUE TO PREEMPTION
      (srun|salloc): .*has been preempted
      (State|STATE|state)[=:] ?PREEMPTED
    `,
  ),
  ...rulesOf(
    "node_failure",
    "symptom",
    `
      srun: error: .*(Task launch for .* failed on node|Application launch failed: ).*(Communication connection failure|Socket timed out|Connection refused)
      (ORTE|PRTE) has lost communication with (a remote|its) daemon
    `,
  ),
  ...rulesOf(
    "time_limit",
    "deadline",
    `
      DUE TO TIME LIMIT
      [Jj]ob [0-9]+ has exceeded its time limit
      (State|STATE)[=:] ?TIMEOUT
      PBS: job killed: walltime
    `,
  ),
  ...rulesOf(
    "host_oom",
    "cause",
    String.raw`
      Detected [0-9]+ oom[-_]kill event
      tasks? [0-9,-]+: Out Of Memory
      [Oo]ut of memory: Kill(ed)? process
      invoked oom-killer
      OOMKilled
      (State|STATE)[=:] ?OUT_OF_MEMORY
      [Ee]xceeded (job|step) memory limit
      exceeded memory limit \([0-9]+ > [0-9]+\)
      (^|[ .])(_Array)?MemoryError(:|$)
      DefaultCPUAllocator: (can't allocate|not enough) memory
      (Errno 12\]|fork:|mmap.*:) Cannot allocate memory
      std::bad_alloc
      memory allocation of [0-9]+ bytes failed
      killed due to (the node running low on memory|memory pressure)
      JavaScript heap out of memory
      Not enough host memory available
      insufficient shared memory \(shm\)
    `,
  ),
  ...rulesOf(
    "disk_full",
    "cause",
    `
      [Nn]o space left on device
      [Dd]isk quota exceeded
      (ENOSPC|EDQUOT):
      [Nn]ot enough (free )?disk space
      database or disk is full
    `,
  ),
  ...rulesOf(
    "port_in_use",
    "cause",
    `
      [Aa]ddress already in use
      EADDRINUSE
      AddrInUse
      [Pp]ort [0-9]+ is (already in use|not available|used by)
      port is (already allocated|used by a process already)
      _port at [0-9]+ is not available
    `,
  ),
  ...rulesOf(
    "container",
    "cause",
    String.raw`
      enroot-(mount|switchroot|nsenter|unshare|aufs2ovlfs|mksquashovlfs): (failed|error)
      pyxis: .*\[ERROR\]
      \[ERROR\] (URL https?://.* returned error code|Invalid image reference|Could not process JSON input|No such file or directory: .*sqsh)
      nvidia-container-cli: .*error
      (pull access denied for|manifest unknown|no matching manifest for)
      (ErrImagePull|ImagePullBackOff)
      OCI runtime create failed
      FATAL: +(container creation failed|could not open image)
      unrecognized option '--container-
    `,
  ),
  ...rulesOf(
    "container",
    "symptom",
    String.raw`
      FATAL error: pyxis: couldn't start container
      error: pyxis: (failed to import|container start failed|child [0-9]+ failed|failed to create container)
      error: pyxis: .*(invalid|failed|couldn't|No such file|Permission denied)
      spank_pyxis\.so: .* failed
      [Ee]xec format error
    `,
  ),
];
