import { classifyProbe, type Ends, endsDiffer } from "../gates/probe.ts";
import type { Result } from "../metrics/result.ts";
import { directionOf, figureKey, meanOf, type Place, samplesOf } from "../metrics/samples.ts";
import type { BisectReport } from "../reports/bisection.ts";

const MOST_END_SAMPLES = 3;
const MOST_PROBE_SAMPLES = 4;
/** When more than this many values in from an end break, the fault is hardly theirs. */
const MOST_STEPS_INWARD = 2;
/** As a share of the level: what ranks the metrics whose noise the history does not know. */
const USUAL_NOISE = 0.02;

export interface BisectOptions {
  count: number;
  /** Jobs at once; 0 or less is no limit. */
  width: number;
  /** Where to look. Of several, the one that the ends tell apart most clearly is followed. */
  metrics?: string[];
  accepts(place: Place): boolean;
  /** One run's standard deviation as a share of the level, by `figureKey`. */
  noise: Map<string, number>;
  /** One job's results at this index, or undefined if it broke. */
  measure(index: number): Promise<Result[] | undefined>;
  isStopped(): boolean;
}

export interface Probe {
  index: number;
  status: "good" | "bad" | "broken" | "measured";
  samples: number[];
  /** It was given to the nearer end, without the usual certainty. */
  uncertain?: true;
}

export interface Bisection {
  /** `range`: the values between `lastGood` and `firstBad` all broke, and any of them may be the first bad one. */
  outcome: BisectReport["outcome"];
  place?: Place;
  lastGood?: number;
  firstBad?: number;
  probes: Probe[];
}

interface Target {
  place: Place;
  ends: Ends;
  /** How much worse the last end is, in runs' deviations. */
  score: number;
}

/** Finds the first bad index of an ordered list whose start is good and whose end is bad. */
export function bisect(options: BisectOptions): Promise<Bisection> {
  return new Search(options).run();
}

class Search {
  readonly #options: BisectOptions;
  readonly #jobs = new Map<number, Result[][]>();
  readonly #broken = new Set<number>();
  readonly #judged = new Map<number, Pick<Probe, "status" | "uncertain">>();

  constructor(options: BisectOptions) {
    this.#options = options;
  }

  async run(): Promise<Bisection> {
    const { count } = this.#options;
    const half = Math.ceil(count / 2);
    const inward = Array.from({ length: MOST_STEPS_INWARD + 1 }, (_, step) => step);
    let [low, high] = await Promise.all([
      this.#firstWorking(inward.filter((index) => index < half)),
      this.#firstWorking(inward.map((step) => count - 1 - step).filter((index) => index >= half)),
    ]);
    if (low === undefined || high === undefined) return this.#result("broken");

    const target = await this.#findTarget(low, high);
    if (!target) return this.#result("unmeasured");
    const { place, ends, score } = target;
    if (!endsDiffer(ends) || score <= 0) return this.#result(endsDiffer(ends) ? "reversed" : "no-difference", place);
    this.#judged.set(low, { status: "good" }).set(high, { status: "bad" });

    for (
      let next = this.#pick(low, high);
      next.length > 0 && !this.#options.isStopped();
      next = this.#pick(low, high)
    ) {
      await Promise.all(next.map((index) => this.#classify(index, target)));
      const having = (status: string): number[] => next.filter((index) => this.#judged.get(index)?.status === status);
      const bad: number = Math.min(high, ...having("bad"));
      [low, high] = [Math.max(low, ...having("good").filter((index) => index < bad)), bad];
    }
    return { ...this.#result(high - low === 1 ? "found" : "range", place), lastGood: low, firstBad: high };
  }

  async #firstWorking(indices: number[]): Promise<number | undefined> {
    for (const index of indices) if (await this.#sample(index)) return index;
    return undefined;
  }

  /** Measures the ends again until they are clearly apart, or there is little hope that they will be. */
  async #findTarget(low: number, high: number): Promise<Target | undefined> {
    for (let taken = 1; ; taken++) {
      const all = this.#targets(low, high);
      const clear = all.find(({ ends, score }) => score > 0 && endsDiffer(ends));
      // The most striking of several figures is likely to be the noisiest, unless its noise is known.
      const isTrusted = taken > 1 || all.length === 1 || clear?.ends.spread !== undefined;
      if ((clear && isTrusted) || all.length === 0 || taken === MOST_END_SAMPLES) return clear ?? all[0];
      await Promise.all([this.#sample(low), this.#sample(high)]);
    }
  }

  /** The worst first. */
  #targets(low: number, high: number): Target[] {
    const { metrics, accepts, noise } = this.#options;
    const places = samplesOf(this.#jobs.get(low) ?? [], metrics).filter(
      (each) => directionOf(each.metric) && accepts(each),
    );
    return places
      .flatMap(({ metric, at, samples: good }) => {
        const place = { metric, at };
        const bad = this.#samplesAt(high, place);
        if (bad.length === 0) return [];
        const [before, after] = [meanOf(good), meanOf(bad)];
        const share = noise.get(figureKey(place));
        const worse = (directionOf(metric) === "lower" ? 1 : -1) * (after - before);
        const scale = Math.max(Math.abs(before), Math.abs(after)) || 1;
        const ends = { good, bad, ...(share !== undefined && { spread: share * Math.abs(before) }) };
        return { place, ends, score: worse / scale / Math.max(share ?? USUAL_NOISE, USUAL_NOISE / 4) };
      })
      .sort((a, b) => b.score - a.score);
  }

  /** Untried indices that cut the gap into equal parts. */
  #pick(low: number, high: number): number[] {
    const open = Array.from({ length: high - low - 1 }, (_, step) => low + 1 + step).filter(
      (index) => !this.#jobs.has(index) && !this.#broken.has(index),
    );
    const { width } = this.#options;
    const length = width > 0 ? Math.min(width, open.length) : open.length;
    return Array.from(
      { length },
      (_, cut) => open[Math.floor(((cut + 1) * (open.length + 1)) / (length + 1)) - 1] as number,
    );
  }

  async #classify(index: number, { place, ends }: Target): Promise<void> {
    for (let taken = 0; taken < MOST_PROBE_SAMPLES && (await this.#sample(index)); taken++) {
      const samples = this.#samplesAt(index, place);
      if (samples.length === 0) break;
      const status = classifyProbe(samples, ends);
      if (status !== "undecided") return void this.#judged.set(index, { status });
    }
    const samples = this.#samplesAt(index, place);
    if (samples.length === 0) return void this.#judged.set(index, { status: "broken" });
    const distanceTo = (end: number[]): number => Math.abs(meanOf(samples) - meanOf(end));
    this.#judged.set(index, { status: distanceTo(ends.good) < distanceTo(ends.bad) ? "good" : "bad", uncertain: true });
  }

  async #sample(index: number): Promise<boolean> {
    const results = this.#options.isStopped() ? undefined : await this.#options.measure(index);
    if (results) this.#jobs.set(index, [...(this.#jobs.get(index) ?? []), results]);
    else if (!this.#options.isStopped()) this.#broken.add(index);
    return results !== undefined;
  }

  #samplesAt(index: number, place: Place): number[] {
    const all = samplesOf(this.#jobs.get(index) ?? [], [place.metric]);
    return all.find((each) => figureKey(each) === figureKey(place))?.samples ?? [];
  }

  #result(outcome: Bisection["outcome"], place?: Place): Bisection {
    const probes = [...new Set([...this.#jobs.keys(), ...this.#broken])]
      .sort((a, b) => a - b)
      .map((index): Probe => {
        const status = this.#jobs.has(index) ? "measured" : "broken";
        return { index, status, ...this.#judged.get(index), samples: place ? this.#samplesAt(index, place) : [] };
      });
    return { outcome: this.#options.isStopped() ? "interrupted" : outcome, place, probes };
  }
}
