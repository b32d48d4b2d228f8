// Preloaded into a run. Leaves the names of the history's records that it read in $HOME/records-read.
const { appendFileSync, promises } = require("node:fs");

const { readFile } = promises;
promises.readFile = (path, ...rest) => {
  if (String(path).startsWith(`${process.env.DISAGG_HISTORY}/tracks/`))
    appendFileSync(`${process.env.HOME}/records-read`, `${path}\n`);
  return readFile(path, ...rest);
};
require("node:module").syncBuiltinESMExports();
