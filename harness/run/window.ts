export type Release = () => void;

/** Limits the jobs in flight, and the nodes that they hold. First come, first served. A limit of 0 or less is none. */
export class Window {
  readonly #maxJobs: number;
  readonly #maxNodes: number;
  readonly #waiting: { nodes: number; admit(release: Release): void }[] = [];
  #jobs = 0;
  #nodes = 0;

  constructor(maxJobs: number, maxNodes: number) {
    this.#maxJobs = maxJobs > 0 ? maxJobs : Number.POSITIVE_INFINITY;
    this.#maxNodes = maxNodes > 0 ? maxNodes : Number.POSITIVE_INFINITY;
  }

  acquire(nodes: number): Promise<Release> {
    return new Promise((admit) => {
      this.#waiting.push({ nodes, admit });
      this.#admitWaiting();
    });
  }

  /** For a job that is in flight already. Releasing twice is harmless. */
  occupy(nodes: number): Release {
    let held = true;
    this.#jobs += 1;
    this.#nodes += nodes;
    return () => {
      if (!held) return;
      held = false;
      this.#jobs -= 1;
      this.#nodes -= nodes;
      this.#admitWaiting();
    };
  }

  #admitWaiting(): void {
    for (let next = this.#waiting[0]; next && this.#hasRoomFor(next.nodes); next = this.#waiting[0]) {
      this.#waiting.shift();
      next.admit(this.occupy(next.nodes));
    }
  }

  #hasRoomFor(nodes: number): boolean {
    return this.#jobs === 0 || (this.#jobs < this.#maxJobs && this.#nodes + nodes <= this.#maxNodes);
  }
}
