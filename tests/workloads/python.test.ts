import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { ensurePython, hasProgram } from "../../harness/workloads/python.ts";
import { tempFolder } from "../agents/processes.ts";

/** Records its arguments, and makes a virtual environment out of a copy of itself. */
const PYTHON = `#!/bin/sh
echo "$*" >>"$DISAGG_OUTPUT/calls"
case $2 in
venv) mkdir -p "$3/bin" && cp "$0" "$3/bin/" ;;
pip) [ "$5" != broken ] && cp "$0" "\${0%/*}/tool" ;;
esac
`;

function job() {
  const output = join(tempFolder(), "with space");
  mkdirSync(output);
  writeFileSync(join(output, "python3"), PYTHON);
  chmodSync(join(output, "python3"), 0o755);
  writeFileSync(join(output, "calls"), "");
  const env = { DISAGG_OUTPUT: output, PATH: `${output}:${process.env.PATH}` };
  return {
    step: (tool) =>
      execa("bash", ["-ec", `${ensurePython({ name: "t", isolated: true, ...tool })}\ncommand -v tool`], {
        env,
        reject: false,
      }),
    installs: () => readFileSync(join(output, "calls"), "utf8").match(/-m pip .*/g) ?? [],
  };
}

it("installs a missing tool once for all steps", async () => {
  const { step, installs } = job();
  const tool = { packages: ["tool>=1"], presentIf: hasProgram("tool") };
  await step(tool);
  expect((await step(tool)).stdout).toMatch(/\.tools\/t\/bin\/tool$/);
  expect(installs()).toEqual(["-m pip install --disable-pip-version-check tool>=1"]);
});

it("installs nothing that the image has", async () => {
  const { step, installs } = job();
  await step({ packages: ["tool"], presentIf: hasProgram("bash") });
  expect(installs()).toEqual([]);
});

it("never takes a failed install for a finished one", async () => {
  const { step, installs } = job();
  expect((await step({ packages: ["broken"] })).exitCode).toBe(1);
  await step({ packages: ["broken"] });
  expect(installs()).toHaveLength(2);
});
