import { InputError, messageOf } from "../../support/errors.ts";
import { expectOk, readBody, send } from "../common/http.ts";
import type { Options } from "./options.ts";

/** A slowed worker answers only between its steps. */
const TIMEOUT_MS = 600_000;

/** Holds SGLang's decode workers back at the start of `run`, so that prefill can fill their batches first. */
export async function withSlowDown<T>(slowDown: Options["slowDown"], run: () => Promise<T>): Promise<T> {
  const { servers, sleepSeconds, waitSeconds } = slowDown;
  await tell(servers, sleepSeconds);
  let timer: NodeJS.Timeout | undefined;
  const waited = new Promise((resolve) => {
    timer = setTimeout(resolve, waitSeconds * 1000);
  });
  const running = run();
  try {
    await Promise.race([running, waited]);
  } finally {
    clearTimeout(timer);
    await tell(servers, null);
  }
  return running;
}

async function tell(servers: string[], sleepSeconds: number | null): Promise<void> {
  const body = JSON.stringify({ forward_sleep_time: sleepSeconds });
  const calls = servers.map(async (server) => {
    try {
      await readBody(await expectOk(await send(`${server}/slow_down`, body, { timeout: TIMEOUT_MS })));
    } catch (error) {
      throw new InputError(`${server}/slow_down failed: ${messageOf(error)}`);
    }
  });
  await Promise.all(calls);
}
