import { splitSelector } from "../config/extends.ts";
import { ConfigError } from "../config/problems.ts";
import type { LoadedCase } from "../model/case.ts";
import { InputError } from "../support/errors.ts";
import type { LoadOptions } from "./options.ts";
import { loadRecipes } from "./srtctl/index.ts";

export type { LoadOptions } from "./options.ts";

/** A file's variants, valid or not. `file` may end in `:selector`. One that cannot be expanded gives one case. */
export function loadCases(file: string, baseId: string, options: LoadOptions): LoadedCase[] {
  try {
    return loadRecipes(file, baseId, options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const errors = error instanceof ConfigError ? error.problems : [{ message: error.message }];
    const { selector } = splitSelector(file);
    const id = selector === undefined ? baseId : `${baseId}:${selector}`;
    return [{ id, file, name: id, tags: [], errors, warnings: [] }];
  }
}
