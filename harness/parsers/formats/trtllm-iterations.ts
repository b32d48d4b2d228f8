import { IncompleteResultError } from "../errors.ts";
import type { TextFormat } from "../format.ts";

/** The first iterations include the wait for the KV cache, and warming up. */
const FIRST_STEADY_ITERATION = 5;

/** The device's time for a step, from the lines that a worker prints under `print_iter_log`. */
export const trtllmIterations: TextFormat = {
  kind: "text",
  cue: /\biter = \d+,.*prev_device_step_time = /,
  reader() {
    const timesByBatch = new Map<number, number[]>();
    const lastIdleByRank = new Map<number | undefined, number>();
    return {
      read({ raw }) {
        if (!raw.includes("prev_device_step_time")) return;
        const field = (pattern: RegExp): number | undefined => {
          const found = pattern.exec(raw)?.[1];
          return found === undefined ? undefined : Number(found);
        };
        const iteration = field(/\biter = (\d+)/) ?? 0;
        const rank = field(/\bglobal_rank = (\d+)/);
        // A line reports the step before its own, and an idle step's time is all waiting.
        const followsIdle = lastIdleByRank.get(rank) === iteration - 1;
        if (field(/num_scheduled_requests(?: =|:) (\d+)/) === 0) lastIdleByRank.set(rank, iteration);
        const time = field(/prev_device_step_time = (\d+(?:\.\d+)?) ?ms/);
        if (time === undefined || followsIdle || iteration < FIRST_STEADY_ITERATION) return;
        const batch = field(/num_generation_tokens'?: (?:tensor\()?(\d+)/) ?? -1;
        const times = timesByBatch.get(batch) ?? [];
        times.push(time);
        timesByBatch.set(batch, times);
      },
      end() {
        // The most common batch is the steady state; of two, the larger.
        const [steady] = [...timesByBatch].sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || b - a);
        if (!steady) {
          throw new IncompleteResultError(`no step from iteration ${FIRST_STEADY_ITERATION} on has a device time`);
        }
        return [{ format: "trtllm-iterations", results: [{ point: {}, metrics: statisticsOf(steady[1]) }] }];
      },
    };
  },
};

function statisticsOf(times: number[]): Record<string, number> {
  const sorted = Float64Array.from(times).sort();
  const percentile = (share: number): number => {
    const position = (sorted.length - 1) * share;
    const [below = 0, above = below] = sorted.subarray(Math.floor(position));
    return below + (above - below) * (position % 1);
  };
  return {
    "step_time_ms.mean": times.reduce((sum, time) => sum + time, 0) / times.length,
    "step_time_ms.p50": percentile(0.5),
    "step_time_ms.p99": percentile(0.99),
  };
}
