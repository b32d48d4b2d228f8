import { type Rule, rulesOf } from "../rule.ts";

/** What the libraries that join ranks and workers print. */
export const NETWORK_RULES: Rule[] = [
  // DeepEP traps after a time-out, which CUDA then reports as a failed launch.
  ...rulesOf(
    "collective",
    "cause",
    `
      DeepEP (error: .*timeout|.*timeout (check failed|for ))
      DeepEP (dispatch|combine) .*timeout
    `,
  ),
  ...rulesOf(
    "collective",
    "symptom",
    `
      FATAL Watchdog caught collective operation timeout
      FATAL To avoid data inconsistency, we are taking the entire process down
      ProcessGroupNCCL's watchdog got stuck
      nccl(SystemError|InternalError|UnhandledCudaError|InvalidUsage|InvalidArgument)
      NCCL (error|Error|failure).*(unhandled|internal error|invalid usage|invalid argument|in: )
      NCCL communicator was aborted
      NCCL WARN .*(Got completion.*(error|status)|Duplicate GPU detected|no socket interface found|Error while creating shared memory)
      NCCL WARN (Cuda failure|Call to ibv_(reg_mr|create_qp|create_cq|modify_qp).* failed)
      NCCL WARN .*(socketStartConnect|socketPollConnect).*(failed|exceeded)
      NCCL WARN .*MNNVL .*is available but not (working|supported)
      NVSHMEM (ERROR|error)
      nvshmem.*non-zero status: [0-9]+
      non-zero status: [0-9]+ .*(nvshmem|[Tt]ransport|connect EPS|ibv_)
      nvshmemi?_[a-z_]*init.* failed
      Assertion (error|failed).*(deep_ep|DeepEP|internode|intranode)
      DistStoreError
      client socket has (timed out after|failed to connect to any network address)
      Timed out after [0-9]+ seconds waiting for clients
      Gloo connectFullMesh failed
      gloo/transport.*(Timed out waiting|Unable to find (address|interface))
      Rendezvous(Timeout|Connection)Error
    `,
  ),
  ...rulesOf(
    "collective",
    "error",
    `
      ncclRemoteError
      remote process exited or there was a network error
      NCCL WARN .*Connection (closed|reset) by (remote )?peer
      gloo/transport.*Connection (closed|reset) by peer
      Dist(Backend|Network)Error
      NCCL (error|Error|failure)[ :]
    `,
  ),
  // None is fatal: an engine fails the one request and serves the rest.
  ...rulesOf(
    "kv_transfer",
    "symptom",
    String.raw`
      UCX +(ERROR|FATAL)
      NIXL_ERR_[A-Z]
      nixl[A-Za-z]+Error
      NIXL .*(transfer|transport|handshake) (error|fail|setup failed)
      (^|[^A-Za-z0-9])E[0-9]{4} [0-9:.]+ +[0-9]+ (nixl_[a-z_]+|ucx_[a-z_]+|[a-z_]+_transport|transfer_(engine|metadata)[a-z_]*|rdma_(endpoint|context)|worker_pool)\.cpp:
      Mooncake.*([Tt]ransfer|initialization|registration) failed
      Failed to (transfer|send|receive|pull|load) (KV|kv)[ _](cache|chunk|block)
      KV (cache )?transfer (failed|timed out|timeout)
      KV cache transfer (for request .* )?(error|timed out)
      Error in kv cache transfer
      Error occurred during (context|generation) transfer
      Exception in (sendAndRemoveResponse|DataRequester|DataResponder|CacheReceiver|CacheSender)
      (Prefill|Decode) (transfer|bootstrap|handshake) failed
      KVTransferError
      timed out (when|in) (bootstrapping|KVPoll)
      Error fetching prefill .* from bootstrap
      transport retry counter exceeded
      Handshake with .* failed.*(NIXL|nixl)
      Error: NIXL is not available
    `,
  ),
  ...rulesOf(
    "discovery",
    "symptom",
    String.raw`
      (Failed|Unable|failed|unable|[Cc]ould not) to (connect to|reach|create) (the )?(etcd|ETCD|NATS|nats)
      Could not connect to (etcd|NATS|nats)
      (Unable|Failed|failed) to (create|refresh|keep alive|renew) (primary |etcd )?lease
      creating primary lease
      etcdserver: (request timed out|no leader|requested lease not found|mvcc: database space exceeded|too many requests)
      (ERROR|Error).*[Ll]ease.* (expired|lost|deadline exceeded)
      (ERROR|Error).*[Kk]eep[ -]alive.*(lease|etcd)
      (ERROR|Error).*(etcd|ETCD|NATS|nats).*(Connection refused|connect error|timed out|Unavailable)
      nats: (no servers available|connection closed|timeout)
      nats\.errors\.[A-Za-z]+Error
      [Jj]et[Ss]tream.* (not enabled|unavailable|request timed out)
    `,
  ),
  ...rulesOf(
    "discovery",
    "error",
    `
      (ERROR|Error).*[Nn]o responders
    `,
  ),
];
