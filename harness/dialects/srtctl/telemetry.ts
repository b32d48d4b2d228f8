import type { Recipe } from "../../config/catalogue/recipe.ts";
import { type Exporter, NO_TELEMETRY, type Telemetry } from "../../model/job.ts";
import { shellQuote } from "../../support/shell.ts";
import type { Reading } from "./reading.ts";
import { serviceOfType } from "./services.ts";

type Power = NonNullable<Recipe["telemetry"]>;
type Tachometer = NonNullable<NonNullable<Recipe["observability"]>["tachometer"]>;

const PORTS = { dcgm: 9401, node: 9101, process: 9256 };
const KINDS = Object.keys(PORTS) as Exporter["kind"][];

/** srtctl has had three ways to ask for samples: `telemetry`, `observability.tachometer` and services. */
export function readTelemetry(reading: Reading): Telemetry {
  const { telemetry, observability = {} } = reading.recipe;
  const byDefault = reading.isSchema2 && reading.isSrtctlEngine;
  const power: Power | undefined = whenEnabled(reading, "telemetry", telemetry, false);
  const tachometer: Tachometer | undefined = whenEnabled(
    reading,
    "observability.tachometer",
    observability.tachometer,
    byDefault,
  );
  // Before `telemetry` came to mean GPU power it was the scraper, whose frequency is in hertz.
  const isScraper = power?.container_image !== undefined;
  const seconds = (ms: number | undefined) => ms && ms / 1000;
  const period = (hertz: number | undefined) => hertz && 1 / hertz;
  const intervals = [
    seconds(power?.collect_interval_ms) ?? (isScraper ? period(power?.default_frequency) : power?.default_frequency),
    seconds(tachometer?.collect_interval_ms) ?? period(tachometer?.default_frequency),
    observability.scrape_interval_seconds,
    ...KINDS.map((kind) => seconds(serviceOfType(reading, `${kind}-exporter`)?.options?.collect_interval_ms)),
  ].filter((interval) => interval !== undefined);
  if (!power?.required)
    reading.ignore("telemetry", power, ["startup_timeout_seconds"], "only `required` exporters are waited for");
  return {
    exporters: KINDS.flatMap((kind) => readExporter(reading, kind, power, tachometer) ?? []),
    sampleServers: Boolean(tachometer || (observability.scrape_metrics ?? (observability.enabled || power))),
    intervalSeconds: intervals.length > 0 ? Math.min(...intervals) : NO_TELEMETRY.intervalSeconds,
    required: power?.required ?? false,
    startupTimeoutSeconds: power?.startup_timeout_seconds ?? NO_TELEMETRY.startupTimeoutSeconds,
    requestTimeoutSeconds: power?.request_timeout_seconds ?? NO_TELEMETRY.requestTimeoutSeconds,
    folder: (power?.storage_subdir ?? tachometer?.storage_subdir ?? NO_TELEMETRY.folder).replace(/\/$/, ""),
  };
}

function whenEnabled<T extends { enabled?: boolean }>(
  reading: Reading,
  key: string,
  section: T | undefined,
  byDefault: boolean,
): Partial<T> | undefined {
  if (section?.enabled ?? byDefault) return section ?? {};
  if (section && section.enabled === undefined && Object.keys(section).length > 0) {
    reading.findings.warn(key, "has no effect without `enabled: true`");
  }
  return undefined;
}

function readExporter(
  reading: Reading,
  kind: Exporter["kind"],
  power: Power | undefined,
  tachometer: Tachometer | undefined,
): Exporter | undefined {
  const service = serviceOfType(reading, `${kind}-exporter`);
  if (service?.enabled === false) return undefined;
  const fromPower = kind === "process" ? undefined : power?.[`${kind}_exporter`];
  const described = fromPower ?? tachometer?.[`${kind}_exporter`];
  const implied =
    (power && kind === "dcgm") || (tachometer && reading.isSchema2 && tachometer.default_exporters !== false);
  if (!service && !described && !implied) return undefined;

  const settings = described ?? (kind === "dcgm" ? reading.site.default_gpu_exporter : undefined) ?? {};
  const section = `${fromPower ? "telemetry" : "observability.tachometer"}.${kind}_exporter`;
  const imageKey = service?.container ? `${service.key}.container` : `${section}.container_image`;
  return {
    kind,
    image: reading.image(imageKey, service?.container ?? settings.container_image),
    port: service?.options?.port ?? settings.port ?? PORTS[kind],
    command: service?.command?.map(shellQuote).join(" ") ?? settings.command,
    args: service?.args,
    env: service?.env && reading.env(`${service.key}.env`, service.env),
  };
}
