// `disagg validate` on the corpus of srtctl recipes, beside a process that only parses them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, costOf, figure, inScratch, row, sideBySide, Unavailable } from "../measure.mjs";

const CORPUS = join(CHECKOUT, "../shared/corpus/srtctl");
const RECIPES = join(CORPUS, "recipes");

export async function measure() {
  if (!existsSync(RECIPES)) throw new Unavailable(`there are no recipes in ${RECIPES}`);
  let files;
  let tests;
  const { yaml, validate } = await sideBySide({
    async yaml() {
      const { cost, result } = await node(["bench/speed/validate/parse-only.mjs", RECIPES]);
      files = Number(result.stdout);
      return cost;
    },
    async validate() {
      const { cost, result } = await node(["dist/cli/main.js", "validate", RECIPES], { reject: false });
      // Some recipes are invalid, so the exit code does not tell whether it got through them.
      tests = Number(result.stdout.match(/^(\d+) tests: \d+ valid/m)?.[1]);
      if (!(tests >= files)) throw new Error(`validate did not get through the recipes: ${result.stderr}`);
      return cost;
    },
  });
  const from = `${figure(validate.seconds)} s for ${tests} tests; yaml alone ${figure(yaml.seconds)} s`;
  const what = `disagg validate on ${files} recipes, beside parsing them`;
  return [row(what, validate.seconds / yaml.seconds, { unit: "times", atMost: 2.5, from })];
}

/** In an empty folder and a bare environment, so that no setting of the caller's counts. */
function node([script, ...args], options = {}) {
  const env = { PATH: process.env.PATH, SRTSLURM_CONFIG: join(CORPUS, "srtslurm.yaml") };
  return inScratch((cwd) =>
    costOf(process.execPath, [join(CHECKOUT, script), ...args], { cwd, env, extendEnv: false, ...options }),
  );
}
