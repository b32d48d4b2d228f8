import { existsSync } from "node:fs";
import { until } from "../schedulers/jobs.ts";
import { createProject, customConfig } from "../support/project.ts";
import { serviceEnv, sharedLab } from "../support/services.ts";

/** A job that says when it has begun, and then waits to be let go. */
export function heldConfig(name, keys = {}) {
  const before = `echo "$SLURMD_NODENAME" >> began-${name}; until [ -e go ]; do sleep 0.3; done`;
  return customConfig({ before, resilience: { backoff_initial: "1s" }, ...keys });
}

/** A project on a lab, and what Slurm itself says of the project's jobs. */
export function nightOn(lab, context, configs, env = {}) {
  const files = Object.fromEntries(Object.entries(configs).map(([name, config]) => [`configs/${name}.yaml`, config]));
  const project = createProject(files, { env: { ...serviceEnv(["slurm"], lab), ...env }, context });
  const jobs = async (states) => {
    const rows = (await lab.slurm("squeue", "-h", ...states, "-o", "%Z %i")).split("\n");
    return rows.filter((row) => row.startsWith(`${project.root} `)).map((row) => row.split(" ")[1]);
  };
  return {
    ...project,
    liveJobs: () => jobs([]),
    began: (name) => until(() => existsSync(project.path(`began-${name}`)) && project.read(`began-${name}`).trim()),
    letGo: () => project.write("go", ""),
    /** The verdicts as `status` or `status/cause`, the number of jobs that Slurm was ever given, and an empty queue. */
    async expectMorning(verdicts, submissions) {
      const worded = project
        .results()
        .tests.map(({ id, status, cause }) => [id, cause ? `${status}/${cause.class}` : status]);
      context
        .expect({
          verdicts: Object.fromEntries(worded),
          submissions: (await jobs(["-t", "all"])).length,
          queue: await jobs([]),
        })
        .toEqual({ verdicts, submissions, queue: [] });
    },
  };
}

export function night(context, configs, env) {
  return nightOn(sharedLab, context, configs, env);
}

/** Resolves once a running command has printed this. */
export function hears(child, words) {
  let heard = "";
  return new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      heard += chunk;
      if (heard.includes(words)) resolve(heard);
    });
    child.on("close", () => reject(new Error(`it ended without saying "${words}":\n${heard}`)));
  });
}
