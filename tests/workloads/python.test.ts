import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { ensurePython, hasProgram } from "../../harness/workloads/python.ts";
import { tempFolder } from "../agents/processes.ts";

/** Records its arguments, and makes a virtual environment out of a copy of itself. */
const PYTHON = `#!/bin/sh
echo "$*" >>"$DISAGG_OUTPUT/calls"
case $2 in
venv) for last; do :; done; [ -z "$NO_ENSUREPIP" -o "$4" = --without-pip ] && mkdir -p "$last/bin" && cp "$0" "$last/bin/" ;;
pip) [ "$5" != broken -a -z "$PIP_CONSTRAINT" ] && cp "$0" "\${0%/*}/tool" ;;
*/python3) cp "$0" "\${2%/*}/tool" ;;
esac
`;

function job(variables = {}) {
  const output = join(tempFolder(), "with space");
  mkdirSync(output);
  for (const name of ["python3", "pip3"]) writeFileSync(join(output, name), PYTHON, { mode: 0o755 });
  writeFileSync(join(output, "calls"), "");
  const env = { DISAGG_OUTPUT: output, PATH: `${output}:${process.env.PATH}`, ...variables };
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

it.each([{ NO_ENSUREPIP: "1" }, { PIP_CONSTRAINT: "/etc/pip/constraint.txt" }])(
  "installs in an image with %o",
  async (image) => {
    expect((await job(image).step({ packages: ["tool"] })).stdout).toMatch(/\.tools\/t\/bin\/tool$/);
  },
);
