import { type ConfigMap, isSpeltNumber } from "../model/config-value.ts";
import type { SimulatorEngine } from "../model/serving.ts";
import { SIMULATOR_DEFAULTS } from "../model/workload.ts";
import { didYouMean } from "../support/nearest.ts";
import type { Backend, Report } from "./contract.ts";
import { engineFlags, withoutOptions } from "./options.ts";
import { ipOf, nameInOptions, takeApiPort } from "./worker.ts";

const SETTINGS = Object.keys(SIMULATOR_DEFAULTS);
const SHARES = ["kv_corruption", "error_rate"];
const COUNTS = ["max_running_requests", "stream_interval"];

export function simulator(engine: SimulatorEngine): Backend {
  return {
    servedName: (job, fallback) => nameInOptions(job, "served-model-name") ?? fallback,
    launch(worker, context) {
      const own = withoutOptions(worker.spec.args, "served-model-name");
      const settings = {
        ...checked(engine.settings, "engine", context.report),
        ...checked(own, `roles.${worker.role}.args`, context.report),
      };
      const port = takeApiPort(worker, context);
      // On the node's own address, which is loopback on a laptop.
      const generated = { host: ipOf(port.node), port, model: context.servedName };
      // One process stands for all of a worker's nodes.
      return [
        {
          worker,
          rank: 0,
          slots: [worker.slots[0]],
          argv: [...context.simulator, worker.role, ...engineFlags(generated, settings)],
          registrations: 1,
          api: { scheme: "http", port, bootstrap: port },
        },
      ];
    },
  };
}

function checked(settings: ConfigMap, section: string, report: Report): ConfigMap {
  const entries = Object.entries(settings).filter(([, value]) => value !== null);
  return Object.fromEntries(
    entries.map(([key, value]) => {
      const name = key.replaceAll("-", "_");
      const spelt = isSpeltNumber(value) ? value.$number : value;
      const number = typeof spelt === "number" || (typeof spelt === "string" && spelt) ? Number(spelt) : Number.NaN;
      const fault = SETTINGS.includes(name)
        ? rangeFault(name, number)
        : `the simulator has no such setting.${didYouMean(name, SETTINGS) || ` It has ${SETTINGS.join(", ")}.`}`;
      if (fault) report.error(`${section}.${key}`, fault);
      return [name, value];
    }),
  );
}

function rangeFault(name: string, value: number): string | false {
  if (SHARES.includes(name)) return !(value >= 0 && value <= 1) && "expected a share from 0 to 1";
  if (COUNTS.includes(name)) return !(Number.isInteger(value) && value >= 1) && "expected a whole number of 1 or more";
  return !(Number.isFinite(value) && value >= 0) && "expected a number of milliseconds, 0 or more";
}
