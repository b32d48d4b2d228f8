import { configSchema, siteSchema } from "../../config/json-schema.ts";
import { printJson, type Register } from "../command.ts";

export const register: Register = (command) => {
  command
    .option("--site", "the schema of srtslurm.yaml instead")
    .option("--json", "print JSON, as it always does")
    .action(({ site }: { site?: boolean }) => printJson(site ? siteSchema() : configSchema()));
};
