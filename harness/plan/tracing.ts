import type { Env, ServingJob } from "../model/job.ts";
import { OUTPUT, text } from "../model/text.ts";

/** Logging and tracing for a worker or a frontend, beneath the config's own variables. */
export function tracingEnv({ tracing }: ServingJob, role: string): Env {
  return {
    ...(tracing.otelEndpoint && {
      DYN_LOGGING_JSONL: "1",
      OTEL_EXPORT_ENABLED: "1",
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: tracing.otelEndpoint,
      OTEL_SERVICE_NAME: `dynamo-${role}`,
    }),
    ...(tracing.detailed && { DYN_LOG: "debug", DYN_LOGGING_JSONL: "true", DYN_LOGGING_SPAN_EVENTS: "true" }),
    ...(tracing.detailed &&
      role === "frontend" && {
        DYN_REQUEST_TRACE: "1",
        DYN_REQUEST_TRACE_FILE_PATH: text`${OUTPUT}/dynamo-request-trace`,
      }),
  };
}
