import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { CHECKOUT, userEnv } from "../support/project.ts";
import { scriptedConfig, scriptedProject } from "./nights.ts";

const ACCEPT = ["baseline", "accept", "a", "--run", "latest", "--reason", "on purpose", "--write"];
const OWN = "# Gr\u00f6\u00dfe\r\nextends: _base.yaml\r\n";
const ADDED = "thresholds:\r\n  - {metric: output_throughput, at: {concurrency: 8}, reference: 800, tolerance: 5%}\r\n";
const ENCODERS = {
  "UTF-8 with a BOM": (text) => Buffer.from(`\uFEFF${text}`),
  "Windows-1252": (text) => Buffer.from(text, "latin1"),
  "UTF-16LE": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
};

test("accept --write keeps a file's encoding, and leaves it whole if it cannot grow", async (context) => {
  const base = stringify(scriptedConfig({ test: { headline_metrics: ["output_throughput"] } }));
  const project = scriptedProject(context, OWN, { "configs/_base.yaml": base });
  const file = project.path("configs/a.yaml");
  await project.night([800]);
  for (const [name, encode] of Object.entries(ENCODERS)) {
    writeFileSync(file, encode(OWN));
    await project.disagg(ACCEPT);
    expect.soft(readFileSync(file), name).toEqual(encode(OWN + ADDED));
  }

  const nearlyFull = `${OWN}#`.padEnd(1000, "-");
  writeFileSync(file, nearlyFull);
  const limited = [
    "-c",
    'ulimit -f 1; exec "$@"',
    "-",
    process.execPath,
    join(CHECKOUT, "dist/cli/main.js"),
    ...ACCEPT,
  ];
  const options = { cwd: project.root, env: userEnv(), extendEnv: false, reject: false };
  expect(await execa("bash", limited, options)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("its thresholds were not written"),
  });
  expect(project.read(file)).toBe(nearlyFull);
});
