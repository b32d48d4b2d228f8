import type { Settings } from "../config/settings.ts";
import { groupBy } from "../support/group-by.ts";

export type Release = () => void;
export type WindowSettings = Pick<Settings, "batch_size" | "max_nodes" | "order">;

export interface Demand {
  nodes: number;
  /** How long the job is expected to run. */
  seconds: number;
  /** The same, plus the longest chain of tests that wait for it. */
  chainSeconds: number;
}

interface Waiter extends Demand {
  admit(release: Release): void;
}

/** Limits the jobs in flight and the nodes that they hold, and chooses which goes next. A limit of 0 or less is none. */
export class Window {
  readonly #maxJobs: number;
  readonly #maxNodes: number;
  readonly #isLongestFirst: boolean;
  readonly #now: () => number;
  readonly #inFlight = new Set<{ nodes: number; endsAt: number }>();
  readonly #waiting: Waiter[] = [];
  #freeNodes: number;
  #hasNewcomers = false;

  constructor({ batch_size, max_nodes, order }: WindowSettings, now: () => number) {
    this.#maxJobs = batch_size > 0 ? batch_size : Number.POSITIVE_INFINITY;
    this.#maxNodes = max_nodes > 0 ? max_nodes : Number.POSITIVE_INFINITY;
    this.#freeNodes = this.#maxNodes;
    this.#isLongestFirst = order === "longest";
    this.#now = now;
  }

  /** Those that ask in the same turn are ranked together. */
  acquire(demand: Demand): Promise<Release> {
    return new Promise((admit) => {
      if (!this.#hasNewcomers) queueMicrotask(() => this.fill());
      this.enqueue(demand, admit);
    });
  }

  /** `admit` is called by a later `fill` or release. */
  enqueue(demand: Demand, admit: (release: Release) => void): void {
    this.#waiting.push({ ...demand, admit });
    this.#hasNewcomers = true;
  }

  /** For a job that is in flight already. Releasing twice is harmless. */
  occupy({ nodes, seconds }: Demand, since = this.#now()): Release {
    const job = { nodes, endsAt: since + seconds * 1000 };
    this.#inFlight.add(job);
    this.#freeNodes -= nodes;
    return () => {
      if (!this.#inFlight.delete(job)) return;
      this.#freeNodes += nodes;
      this.fill();
    };
  }

  fill(): void {
    if (this.#hasNewcomers && this.#isLongestFirst) {
      const isPacking = Number.isFinite(this.#maxNodes);
      this.#waiting.sort((a, b) => b.chainSeconds - a.chainSeconds || (isPacking ? b.nodes - a.nodes : 0));
    }
    this.#hasNewcomers = false;
    while (this.#waiting[0] && this.#hasRoomFor(this.#waiting[0])) this.#admit(0);
    if (this.#waiting[0] && this.#inFlight.size < this.#maxJobs) this.#fillGaps(this.#waiting[0]);
  }

  /** A job may pass the first in line only if that is not expected to start any later for it. */
  #fillGaps(first: Demand): void {
    let { startsAt, spareNodes } = this.#reservationFor(first);
    for (let index = 1; index < this.#waiting.length; index++) {
      const next = this.#waiting[index] as Waiter;
      const endsInTime = this.#now() + next.seconds * 1000 <= startsAt;
      if (!this.#hasRoomFor(next) || !(endsInTime || next.nodes <= spareNodes)) continue;
      if (!endsInTime) spareNodes -= next.nodes;
      this.#admit(index--);
    }
  }

  /** When enough nodes should be free, and how many more than enough. */
  #reservationFor({ nodes }: Demand): { startsAt: number; spareNodes: number } {
    let spareNodes = this.#freeNodes - Math.min(nodes, this.#maxNodes);
    let startsAt = this.#now();
    for (const job of [...this.#inFlight].sort((a, b) => a.endsAt - b.endsAt)) {
      if (spareNodes >= 0) break;
      spareNodes += job.nodes;
      startsAt = job.endsAt;
    }
    return { startsAt, spareNodes };
  }

  /** A job that is wider than the limit runs alone. */
  #hasRoomFor({ nodes }: Demand): boolean {
    return this.#inFlight.size === 0 || (this.#inFlight.size < this.#maxJobs && nodes <= this.#freeNodes);
  }

  #admit(index: number): void {
    const [waiter] = this.#waiting.splice(index, 1) as [Waiter];
    waiter.admit(this.occupy(waiter));
  }
}

export interface Sized {
  key: string;
  nodes: number;
  expectedSeconds: number;
  /** The keys of the tests that must end first. They form no cycle. */
  needs?: string[];
}

/** Each test's demand, in the same order. */
export function demandsOf(tests: Sized[]): Demand[] {
  const waits = tests.flatMap((test) => (test.needs ?? []).map((needed) => ({ test, needed })));
  const waitsFor = groupBy(waits, ({ needed }) => needed);
  const chains = new Map<string, number>();
  const chainOf = ({ key, expectedSeconds }: Sized): number => {
    const chain =
      chains.get(key) ?? expectedSeconds + Math.max(0, ...(waitsFor.get(key) ?? []).map(({ test }) => chainOf(test)));
    chains.set(key, chain);
    return chain;
  };
  return tests.map((test) => ({ nodes: test.nodes, seconds: test.expectedSeconds, chainSeconds: chainOf(test) }));
}
