/** One role's settings for the built-in simulator. Each is also its flag, with dashes. */
export const SIMULATOR_DEFAULTS = {
  /** Added to every prefill. */
  prefill_ms: 20,
  /** A worker prefills one prompt at a time, at this cost for each token. */
  prefill_ms_per_token: 0.02,
  /** The hand-off takes this long for each token of the prompt. */
  kv_transfer_ms_per_token: 0.005,
  /** Each further token takes `decode_ms` plus `decode_ms_per_request` for each request that the worker is decoding. */
  decode_ms: 10,
  decode_ms_per_request: 0.02,
  /** Requests beyond this wait their turn. */
  max_running_requests: 4096,
  /** Tokens in each streamed chunk. */
  stream_interval: 1,
  /** The share of hand-offs that are damaged, from 0 to 1. Only accuracy suffers. */
  kv_corruption: 0,
  /** The share of requests that fail, from 0 to 1. */
  error_rate: 0,
  /** How long the worker takes to become healthy. */
  startup_ms: 0,
};

export type SimulatorSettings = typeof SIMULATOR_DEFAULTS;

/** What is wrong with a setting's value, if anything. */
export function simulatorSettingFault(name: keyof SimulatorSettings, value: number): string | undefined {
  if (name === "kv_corruption" || name === "error_rate") {
    return value >= 0 && value <= 1 ? undefined : "must be a number from 0 to 1";
  }
  if (name === "max_running_requests" || name === "stream_interval") {
    return Number.isInteger(value) && value >= 1 ? undefined : "must be a whole number of at least 1";
  }
  return Number.isFinite(value) && value >= 0 ? undefined : "must be a number of at least 0";
}
