import { anything, choice, count, flag, freeMap, integer, line, positive, section, textMap, words } from "../fields.ts";

export const frontend = section("What clients talk to.", {
  type: choice(
    ["dynamo", "sglang-router", "sglang", "trtllm_serve", "vllm", "vllm-router", "simulator"],
    "`sglang` is the router in schema 1, and one bare worker in schema 2. The simulator's default is its own router.",
    { default: "dynamo", unsupportedValues: ["none", "smg", "llm-d", "atomesh", "tilert-router"] },
  ),
  args: freeMap("The frontend's flags, without the dashes."),
  env: textMap("Variables for the frontend."),
  container_image: line("The frontend's own image."),
  placement: section("Where the frontend runs.", {
    node: choice(["head", "first_decode", "dedicated"], "`dedicated` adds a node.", { default: "head" }),
  }),
  enable_multiple_frontends: flag("On several worker nodes, run several frontends behind nginx.", { default: true }),
  num_additional_frontends: integer("At most this many frontends besides the first.", { default: 9 }),
  nginx_container: line("nginx's image.", { default: "nginx:1.27.4" }),
  nginx_raise_ulimit: flag("Raise nginx's limit on open files.", { default: false }),
  nginx_session_affinity: flag("Route by a hash of a header, in place of round robin.", { default: false }),
  nginx_session_affinity_header: line("That header.", {
    default: "X-Dynamo-Session-ID",
    pattern: "^[\\w-]+$",
    expected: "a header's name",
  }),
  nginx_keepalive_timeout: line("How long nginx keeps an idle connection.", {
    default: "600s",
    pattern: "^(\\d+(ms|[smhd])?)+$",
    expected: "a time such as 600s",
  }),
  ctx_router: freeMap("trtllm-serve: the router of the prefill servers."),
  gen_router: freeMap("trtllm-serve: the router of the decode servers."),
  server_config_extra: freeMap("trtllm-serve: more top-level keys for its file."),
  numa_bind: flag("Pin the frontend to NUMA node 0.", { default: false, noEffect: "the frontend is not pinned" }),
  worker_selection: anything("Dynamo's routing policy.", {
    unsupported: "an inline policy; mount a file and name it in frontend.args.router-policy-config",
  }),
  epp_config: anything("llm-d's endpoint picker.", { unsupported: "llm-d" }),
  orchestrator_placement: choice(["head", "first_decode"], "Where the frontend runs.", {
    schema2: "frontend.placement.node",
  }),
  dedicated_node: flag("Give the frontend a node of its own.", { schema2: "`frontend.placement.node: dedicated`" }),
});

const sidecar = anything("A setting of Dynamo's sidecar.", { unsupported: "Dynamo sidecars" });

export const dynamo = section("Dynamo's version and transports.", {
  install: flag("Install Dynamo into each container. Turn it off to test the image's own.", { default: true }),
  source: section("What to install: one of `pypi`, `wheel` and `rev`.", {
    pypi: line("A release.", { default: "0.8.0" }),
    wheel: line("A version whose wheels are staged in srtctl's `configs`, or the absolute path of a folder of wheels."),
    rev: line("A commit, tag or pull request's ref to build."),
    sha: line("The commit that `rev` stood for, which is then built in its place."),
    git: line("The repository to build from: a URL, or the absolute path of a clone."),
    patches: words("Cargo dependency lines to replace before building."),
  }),
  top_of_tree: flag("Build the newest commit.", { default: false }),
  request_plane: choice(["tcp", "nats", "http"], "How requests reach workers.", { default: "tcp" }),
  event_plane: choice(["nats", "zmq"], "How events travel. Dynamo decides if absent."),
  version: line("A release.", { schema2: "dynamo.source.pypi" }),
  wheel: line("A staged wheel's version.", { schema2: "dynamo.source.wheel" }),
  hash: line("A commit to build.", { schema2: "dynamo.source.rev" }),
  cargo_patches: words("Cargo dependency lines to replace.", { schema2: "dynamo.source.patches" }),
  sidecar,
  sidecar_port: sidecar,
  sidecar_binary: sidecar,
  sidecar_args: sidecar,
  sidecar_startup_timeout: sidecar,
  sidecar_context_length: sidecar,
});

export const infra = section(
  "etcd and NATS.",
  {
    etcd_nats_dedicated_node: flag("Give them a node of their own.", { default: false }),
    nats_max_payload_mb: count("The largest NATS message, in MB."),
  },
  { schema2: "services of type `etcd` and `nats`" },
);

export const healthCheck = section(
  "How long the servers may take to start. The site's block applies if there is none.",
  {
    max_attempts: count("How many intervals to wait.", { default: 180 }),
    interval_seconds: positive("Seconds between looks.", { default: 10 }),
    extra_fatal_log_patterns: words("Regular expressions. A worker that prints a match ends the job."),
    fatal_log_markers: flag("End the job on an engine's known fatal lines.", {
      default: true,
      noEffect: "the harness has its own rules for fatal lines",
    }),
  },
);
