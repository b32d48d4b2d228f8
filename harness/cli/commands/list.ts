import { describeSelection } from "../../suite/select.ts";
import { printJson, type Register } from "../command.ts";
import { addSelectionOptions, selectFrom } from "../selection.ts";

export const register: Register = (command) => {
  addSelectionOptions(command).action((paths: string[], options: Record<string, unknown>) => {
    const selection = selectFrom(paths, options);
    const tests = selection.tests.map(({ id, file, gpuType, tags, errors, skip, case: testCase }) => ({
      id,
      file,
      gpuType,
      tags,
      waived: skip?.reason ?? testCase?.waiver?.reason,
      errors,
    }));
    const handWritten = selection.handWritten?.map(({ id, path }) => ({ id, file: path })) ?? [];
    if (options.json) printJson({ tests, handWritten, leftOut: selection.leftOut });
    else {
      for (const { id, waived, errors } of tests) {
        const remark = errors[0] ? `invalid: ${errors[0].message}` : waived && `waiver: ${waived}`;
        console.log(remark ? `${id}  # ${remark.replaceAll("\n", " ")}` : id);
      }
      for (const { id } of handWritten) console.log(id);
    }
    console.error(describeSelection(selection, selection.project.cwd));
    if (tests.some((test) => test.errors.length > 0)) process.exitCode = 1;
  });
};
