import { DEFAULT_RESILIENCE, RETRYABLE, SCHEDULERS } from "../../model/case.ts";
import {
  choice,
  either,
  type Field,
  flag,
  integer,
  line,
  list,
  mapOf,
  nothing,
  number,
  oneOrMore,
  positive,
  prose,
  section,
} from "../fields.ts";

const percentage = prose("", { pattern: "^ *(\\d+\\.?\\d*|\\.\\d+)\\s*% *$", expected: "a percentage such as 5%" });
const probability = (description: string, fallback: number) =>
  positive(description, { exclusiveMaximum: 1, default: fallback });
const limits = { min: number("The lowest value that passes."), max: number("The highest value that passes.") };
const ofMetric = { required: { metric: line("A metric's name, such as `output_throughput` or `ttft_ms.p99`.") } };

export const HYPOTHESIS_DEFAULTS = { alpha: 0.05, beta: 0.2, sigma: 0.5 };

export const threshold = section(
  "",
  {
    at: mapOf(
      either([number(""), prose(""), nothing], ""),
      "Only results measured here, such as `{concurrency: 128}`. If absent, every result that has the metric.",
    ),
    ...limits,
    reference: number("The expected value. Needs `tolerance` or `hypothesis`."),
    tolerance: either(
      [percentage, number("", { minimum: 0 })],
      "How far past `reference` the metric may go in its bad direction: a percentage, or a number in its own unit.",
    ),
    hypothesis: either(
      [
        flag(""),
        section("", {
          alpha: probability("The chance of failing a good run.", HYPOTHESIS_DEFAULTS.alpha),
          beta: probability(
            "The chance of missing the smallest drop that it reports it can see.",
            HYPOTHESIS_DEFAULTS.beta,
          ),
          sigma: positive("The standard deviation of one sample.", { default: HYPOTHESIS_DEFAULTS.sigma }),
        }),
      ],
      "Judge `reference` by a one-sided test on the real number of samples.",
    ),
    best_within: list(
      section("", limits, ofMetric),
      "Judge only the best value among the results that meet all of these limits.",
      { minItems: 1 },
    ),
    when: section("Apply the threshold only in some places.", {
      variant: line("A glob over the variant's name, or its zip group's."),
      cluster: line("A glob over the cluster's name."),
    }),
  },
  ofMetric,
);

export const thresholds = list(
  threshold,
  "Limits on results. They accumulate; a later one with the same `metric`, `at`, `when` and `best_within` replaces the earlier.",
);

export const duration = (description: string, more?: Field) =>
  either(
    [number("", { minimum: 0 }), prose("", { pattern: "^ *(\\d+(\\.\\d+)? *(ms|[smhdSMHD]) *)+$" })],
    description,
    { expected: "seconds, or a duration such as 90s or 1h30m", ...more },
  );

export const resilience = section("What to do when the cluster, not the code, is at fault.", {
  max_retries: integer("How many more times a job may be submitted.", { default: DEFAULT_RESILIENCE.maxRetries }),
  retry_on: oneOrMore(
    choice([...RETRYABLE, "evicted", "OOMKilled"], ""),
    "The faults to retry, in any case. `evicted` means `preempted`, and `OOMKilled` means `host_oom`.",
    { default: DEFAULT_RESILIENCE.retryOn },
  ),
  backoff_initial: duration("The wait before the first retry.", { default: DEFAULT_RESILIENCE.backoffInitialSeconds }),
  backoff_max: duration("The longest wait before a retry.", { default: DEFAULT_RESILIENCE.backoffMaxSeconds }),
  queue_timeout: duration("How long the job may stay queued. The run's setting if absent."),
  startup_timeout: duration("From the job's start to its first benchmark step."),
  stall_timeout: duration("How long every log may stay silent; 0 is for ever.", {
    default: DEFAULT_RESILIENCE.stallTimeoutSeconds,
  }),
});

const date = (description: string) =>
  prose(description, { pattern: "^\\d{4}-\\d{2}-\\d{2}$", expected: "a date as YYYY-MM-DD" });

export const test = section("The config as a test.", {
  tags: oneOrMore(line("", { pattern: "^\\S+$", expected: "a word" }), "For `tag:NAME` in test lists."),
  waive: section(
    "A known failure, which does not turn the run red.",
    { since: date("The waiver's first day."), until: date("Its last day.") },
    { required: { reason: line("Why, such as a bug's number.") } },
  ),
  max_error_rate: either([percentage, number("", { minimum: 0, maximum: 1 })], "The share of requests that may fail.", {
    default: 0,
  }),
  requires_env: oneOrMore(
    line("", { pattern: "^[A-Za-z_]\\w*$", expected: "a variable's name" }),
    "Variables that must be set at submission. Their values are part of what defines the measurement.",
  ),
  needs: oneOrMore(
    line(""),
    "Tests that must end first, as a test list names them. `:name` is a variant of this file. Selecting this test selects them too.",
  ),
  variant: oneOrMore(line(""), "Further names that `when.variant` matches. A stored config keeps its variant's here."),
  scheduler: choice(SCHEDULERS, "Where this test runs."),
  headline_metrics: oneOrMore(line(""), "The metrics to judge against history, in place of the usual ones."),
});
