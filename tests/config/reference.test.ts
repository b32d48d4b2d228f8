import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configSchema, siteSchema } from "../../harness/config/json-schema.ts";
import { keyEntries } from "../../harness/config/reference.ts";
import { referencePage } from "../../harness/config/reference-page.ts";
import { indent, SGLANG, SIMULATOR, validCases } from "../dialects/load.ts";

const page = (name: string) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), "utf8");
const examples = [...page("configs.md").matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);

test("the reference page is current: node scripts/config-reference.mjs writes it", () => {
  expect(page("config-reference.md")).toBe(referencePage());
});

test("every key has a description", () => {
  expect(keyEntries().filter(({ description }) => !description)).toEqual([]);
});

test("the manual's examples load", () => {
  const files = { "_recipes/dsr1.yaml": `base:\n${indent(SGLANG)}override_lowlat: {}\n` };
  const whole = examples.map((text) => (text.startsWith("environment") ? SIMULATOR + text : text.replace("../", "")));
  expect(whole.map((text) => validCases(text, { files }).length)).toEqual([1, 1, 1, 3, 1]);
});

test("the JSON Schema takes what the loader takes, and refuses mistakes", () => {
  const ajv = new Ajv({ strict: false, code: { optimize: false } });
  const valid = ajv.compile(configSchema());
  const loose = "benchmark: {type: SA-Bench, isl: '{n}'}\nenvironment: {A: 1}\nslurm: null\nsweep: {n: [1]}";
  for (const text of [...examples, loose]) expect(valid(parse(text)), text).toBe(true);
  for (const text of ["modle: {}", "base: {benchmark: {isl: many}}", "engine: other", "thresholds: [{max: 1}]"]) {
    expect(valid(parse(text)), text).toBe(false);
  }
  expect([{ cluster: "a" }, { clutser: "a" }].map((site) => ajv.validate(siteSchema(), site))).toEqual([true, false]);
});
