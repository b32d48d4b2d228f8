import { flags } from "../backends/options.ts";
import { type DataMap, yamlFile } from "../backends/serialize.ts";
import { addressOf } from "../backends/worker.ts";
import type { ConfigMap } from "../model/config-value.ts";
import type { Role } from "../model/serving.ts";
import { OUTPUT, refsIn, text } from "../model/text.ts";
import type { FrontendKind } from "./contract.ts";
import { apisOf } from "./routers.ts";

const SERVER_FILE = "ser.yaml";

export const trtllmServe: FrontendKind = {
  engines: ["trtllm"],
  replicas: "refused",
  // It gives up on workers that are still loading.
  awaitsWorkers: "before",

  launch(port, { job: { frontend }, processes, report }) {
    const servers = (role: Role, router: ConfigMap | undefined): DataMap => {
      const urls = apisOf(processes, role).map((api) => ({ $text: addressOf(api.port) }));
      return { num_instances: urls.length, urls, ...(router && { router }) };
    };
    if (frontend.serverConfigExtra?.port !== undefined) {
      report.warn("frontend.server_config_extra.port", "has no effect: the job chooses the public port");
    }
    const file = yamlFile(SERVER_FILE, {
      context_servers: servers("prefill", frontend.contextRouter),
      generation_servers: servers("decode", frontend.generationRouter),
      hostname: "0.0.0.0",
      ...frontend.serverConfigExtra,
      port: { $text: port },
    });
    if (refsIn(file.content).some(({ ref }) => ref === "secret")) {
      report.error("frontend", `holds a secret, which would be written to ${SERVER_FILE}: pass it in frontend.env`);
    }
    return {
      argv: ["trtllm-serve", "disaggregated", ...flags({ config: text`${OUTPUT}/${SERVER_FILE}` }, frontend.args)],
      srun: { mpi: "pmix" },
      files: [file],
    };
  },

  health: () => [{ path: "/health" }],
};
