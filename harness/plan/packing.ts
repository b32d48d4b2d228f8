import type { Slot } from "../backends/contract.ts";

export function range(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** Hands out GPUs in order, node after node, never the same one twice. */
export class GpuCursor {
  readonly #gpusPerNode: number;
  #node: number;
  #offset = 0;

  constructor(firstNode: number, gpusPerNode: number) {
    this.#node = firstNode;
    this.#gpusPerNode = gpusPerNode;
  }

  /** The first node of which nothing is taken. */
  get end(): number {
    return this.#node + (this.#offset > 0 ? 1 : 0);
  }

  leavePartUsedNode(): void {
    this.#node = this.end;
    this.#offset = 0;
  }

  /** Whole nodes first, then any part of one. */
  take(size: number): [Slot, ...Slot[]] {
    const wholeNodes = Math.floor(size / this.#gpusPerNode);
    const rest = size % this.#gpusPerNode;
    if (wholeNodes === 0) return [this.#takePart(rest)];
    const earlierPart = rest > 0 && this.#offset > 0 && this.#fits(rest) ? this.#takePart(rest) : undefined;
    this.leavePartUsedNode();
    const leader = this.#takePart(this.#gpusPerNode);
    const followers = range(1, wholeNodes - 1).map(() => this.#takePart(this.#gpusPerNode));
    return [leader, ...followers, ...(rest > 0 ? [earlierPart ?? this.#takePart(rest)] : [])];
  }

  /** `share` GPUs of each of as many untouched nodes as it takes. */
  takeEvenly(size: number, share: number): [Slot, ...Slot[]] {
    const onNextNode = (): Slot => {
      this.leavePartUsedNode();
      return this.#takePart(share);
    };
    return [onNextNode(), ...range(1, size / share - 1).map(onNextNode)];
  }

  #fits(size: number): boolean {
    return this.#offset + size <= this.#gpusPerNode;
  }

  #takePart(size: number): Slot {
    if (!this.#fits(size)) this.leavePartUsedNode();
    const slot = { node: this.#node, gpus: range(this.#offset, size) };
    this.#offset += size;
    if (this.#offset === this.#gpusPerNode) this.leavePartUsedNode();
    return slot;
  }
}
