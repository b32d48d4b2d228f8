import { type ConfigMap, isSpeltNumber } from "../model/config-value.ts";
import type { Role, SimulatorEngine } from "../model/serving.ts";
import { didYouMean } from "../support/nearest.ts";
import { SIMULATOR_DEFAULTS, type SimulatorSettings, simulatorSettingFault } from "../support/simulator-settings.ts";
import type { Backend, Report } from "./contract.ts";
import { engineFlags, findOption, withoutOptions } from "./options.ts";
import { ipOf, nameInOptions, takeApiPort } from "./worker.ts";

const SETTINGS = Object.keys(SIMULATOR_DEFAULTS);
const NOT_READ: Record<Role, string[]> = {
  prefill: ["kv-transfer-ms-per-token", "decode-ms", "decode-ms-per-request", "stream-interval"],
  decode: ["prefill-ms", "prefill-ms-per-token"],
  agg: ["kv-transfer-ms-per-token"],
};

export function simulator(engine: SimulatorEngine): Backend {
  return {
    servedName: (job, fallback) => nameInOptions(job, "served-model-name") ?? fallback,
    launch(worker, context) {
      const own = withoutOptions(worker.spec.args, "served-model-name");
      const settings = {
        ...checked(engine.settings, "engine", context.report),
        ...checked(own, `roles.${worker.role}.args`, context.report),
      };
      for (const key of NOT_READ[worker.role].flatMap((name) => findOption(own, name) ?? [])) {
        context.report.warn(`roles.${worker.role}.args.${key}`, `has no effect: ${worker.role} workers do not read it`);
      }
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
        ? simulatorSettingFault(name as keyof SimulatorSettings, number)
        : `the simulator has no such setting.${didYouMean(name, SETTINGS) || ` It has ${SETTINGS.join(", ")}.`}`;
      if (fault) report.error(`${section}.${key}`, fault);
      return [name, value];
    }),
  );
}
