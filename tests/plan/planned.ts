import { expect } from "vitest";
import { stringify } from "yaml";
import { planCase } from "../../harness/plan/index.ts";
import { previewPlan } from "../../harness/plan/preview.ts";
import { caseOf } from "../dialects/load.ts";

export const ONE_EACH = { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 1 } };

/** A schema 2 config with these keys over a small SGLang job. */
export function config(keys = {}) {
  return stringify(
    {
      schema: 2,
      name: "job",
      model: { path: "/models/small", container: "/images/engine.sqsh" },
      resources: { gpu_type: "h100", gpus_per_node: 4 },
      engine: "sglang",
      roles: ONE_EACH,
      frontend: { enable_multiple_frontends: false },
      dynamo: { install: false },
      observability: { tachometer: { enabled: false } },
      benchmark: { type: "custom", command: "true" },
      ...keys,
    },
    { aliasDuplicateObjects: false },
  );
}

export function attempt(keys = {}, { supportsSegment = true, nodeImage, ...options } = {}) {
  const testCase = caseOf(typeof keys === "string" ? keys : config(keys), options);
  return { testCase, ...planCase(testCase, { supportsSegment, nodeImage }) };
}

/** The plan, which must have no errors, as `disagg plan --json` shows it. */
export function planned(keys = {}, options = {}) {
  const { plan, errors, warnings, testCase } = attempt(keys, options);
  expect(errors).toEqual([]);
  const preview = previewPlan(plan);
  return {
    ...preview,
    plan,
    testCase,
    warnings: warnings.map(brief),
    step: (name) => preview.steps.find((step) => step.name === name),
    role: (role) => preview.steps.filter((step) => step.role === role),
    line: (name) => preview.steps.find((step) => step.name === name).argv.join(" "),
  };
}

const brief = ({ key, message }) => `${key}: ${message}`;

export function refusals(keys, options) {
  const { plan, errors } = attempt(keys, options);
  expect(plan).toBeUndefined();
  return errors.map(brief);
}

/** The word after a flag. */
export function flag({ argv }, name) {
  return argv.includes(name) ? argv[argv.lastIndexOf(name) + 1] : undefined;
}

export const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
