import type { PortKind, PortRequest, Ports, Report } from "../backends/contract.ts";
import type { PortRef } from "../model/text.ts";

interface PortRange {
  first: number;
  /** From one port to the next; 1 if absent. */
  stride?: number;
  /** Numbers run on through the whole job. Otherwise each node starts from `first`. */
  jobWide?: boolean;
}

/** srtctl's numbers, which firewalls and users' own commands count on. */
const RANGES: Record<PortKind, PortRange> = {
  etcd: { first: 2379 },
  etcd_peer: { first: 2380 },
  nats: { first: 4222 },
  kv_events: { first: 5200, jobWide: true },
  nixl: { first: 5400, jobWide: true },
  kvbm: { first: 5600, jobWide: true },
  http: { first: 6100, stride: 32 },
  bootstrap: { first: 7200 },
  system: { first: 7500, jobWide: true },
  public: { first: 8000 },
  frontend: { first: 8180 },
  rendezvous: { first: 8300 },
  dp_rpc: { first: 8400 },
  mooncake: { first: 8700 },
  mooncake_metadata: { first: 8701 },
  mooncake_metrics: { first: 8702 },
  exporter: { first: 9400 },
  nccl: { first: 17_500, jobWide: true },
  vllm: { first: 20_000, jobWide: true },
  router_metrics: { first: 29_000 },
  mpi_master: { first: 29_500 },
};

/** Job-wide numbers start again here, short of the ports that Linux hands to outgoing connections. */
const LAST_PORT = 32_767;

export class PortTable implements Ports {
  readonly #report: Report;
  readonly #granted = new Map<string, PortRef>();
  /** Who holds each port, by node. */
  readonly #holders = new Map<number, Map<number, string>>();
  readonly #next = new Map<PortKind, number>();

  constructor(report: Report) {
    this.#report = report;
  }

  /** A number that a config's own command holds, and that therefore cannot move. */
  reserve(port: number, node: number, holder: string, key: string): void {
    const other = this.#holdersOn(node).get(port);
    if (other !== undefined && other !== holder) this.#report.error(key, `port ${port} is also used by ${other}`);
    this.#holdersOn(node).set(port, holder);
  }

  take(kind: PortKind, { owner, nodes, span = 1, wish }: PortRequest): PortRef {
    const name = `${owner}_${kind}`;
    const known = this.#granted.get(name);
    if (known) return known;

    const { first, stride = 1, jobWide } = RANGES[kind];
    const next = this.#next.get(kind) ?? first;
    let port = wish?.port ?? (next + span <= LAST_PORT ? next : first);
    const tables = nodes.map((node) => this.#holdersOn(node));
    while (tables.some((holders) => holdsAny(holders, port, span))) port += stride;
    if (wish && port !== wish.port) {
      this.#report.warn(wish.key, `port ${wish.port} is wanted twice on one node, so the later user gets another`);
    }
    if (wish && port + span > 65_536) this.#report.error(wish.key, `no port is free from ${wish.port} upwards`);
    for (const holders of tables) for (let each = port; each < port + span; each++) holders.set(each, name);
    if (jobWide && !wish) this.#next.set(kind, port + span);

    const granted: PortRef = { ref: "port", name, preferred: port, node: nodes[0] ?? 0, ...(span > 1 && { span }) };
    this.#granted.set(name, granted);
    return granted;
  }

  #holdersOn(node: number): Map<number, string> {
    const holders = this.#holders.get(node) ?? new Map<number, string>();
    this.#holders.set(node, holders);
    return holders;
  }
}

function holdsAny(holders: Map<number, string>, first: number, span: number): boolean {
  for (let port = first; port < first + span; port++) if (holders.has(port)) return true;
  return false;
}
