import { parseArgs } from "node:util";
import { UsageError } from "../../support/errors.ts";
import { SIMULATOR_DEFAULTS, type SimulatorSettings, simulatorSettingFault } from "../../support/simulator-settings.ts";
import { integerFlag, runAgent } from "../common/flags.ts";
import { routerRoutes } from "./router.ts";
import { type Routes, serve } from "./server.ts";
import { workerRoutes } from "./worker.ts";

const SETTINGS = Object.keys(SIMULATOR_DEFAULTS) as (keyof SimulatorSettings)[];
const LISTENER = {
  host: { type: "string", default: "0.0.0.0" },
  port: { type: "string" },
  model: { type: "string", default: "simulator" },
} as const;

runAgent("simulator", async ([role, ...words]) => {
  const args = words.map((word) => word.replace(/^--\w[\w-]*/, dashed));
  const { routes, host, port, model } = role === "router" ? readRouter(args) : readWorker(role, args);
  const bound = await serve(routes, model, host, integerFlag("port", port, 0, 65535));
  console.log(`Simulated ${role} for ${model} is listening on port ${bound}`);
  process.on("SIGTERM", () => process.exit(0));
});

interface Service {
  routes: Routes;
  host: string;
  port?: string;
  model: string;
}

function readRouter(args: string[]): Service {
  const urls = { type: "string", multiple: true } as const;
  const { values } = parseArgs({ args, options: { ...LISTENER, prefill: urls, decode: urls, agg: urls } });
  const { prefill = [], decode = [], agg = [] } = values;
  const complete = agg.length > 0 ? prefill.length + decode.length === 0 : prefill.length > 0 && decode.length > 0;
  if (!complete) throw new UsageError("the router needs both --prefill and --decode, or else only --agg");
  const bad = [...prefill, ...decode, ...agg].find((url) => !/^http:\/\/[^/]+:\d+$/.test(url));
  if (bad) throw new UsageError(`a worker is given as http://HOST:PORT, not "${bad}"`);
  return { ...values, routes: routerRoutes({ prefill, decode, agg }) };
}

function readWorker(role: string | undefined, args: string[]): Service {
  if (role !== "prefill" && role !== "decode" && role !== "agg") {
    throw new UsageError("the first argument must be prefill, decode, agg or router");
  }
  const flags = Object.fromEntries(SETTINGS.map((name) => [dashed(name), { type: "string" } as const]));
  const { values } = parseArgs({ args, options: { ...flags, ...LISTENER } });
  const settings = { ...SIMULATOR_DEFAULTS };
  for (const name of SETTINGS) {
    const given = (values as Record<string, string | undefined>)[dashed(name)];
    if (given === undefined) continue;
    settings[name] = given.trim() === "" ? Number.NaN : Number(given);
    const fault = simulatorSettingFault(name, settings[name]);
    if (fault) throw new UsageError(`--${dashed(name)} ${fault}, not "${given}"`);
  }
  return { ...values, routes: workerRoutes(role, values.model, settings) };
}

function dashed(name: string): string {
  return name.replaceAll("_", "-");
}
