import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { userEnv } from "../support/project.ts";
import { describeWith, serviceEnv } from "../support/services.ts";
import { jobFiles, MOCKER, projectOnLab } from "./on-lab.ts";

// etcd is the real one.
const SERVICES = ["slurm", "dynamo", "tokenizer"];
const RECORDER = fileURLToPath(new URL("recorder.cjs", import.meta.url));
const PROGRAMS = ["python3", "numactl", "trtllm-llmapi-launch"];
const RECORDED_ROLES = ["prefill", "decode", "frontend"];
/** What Slurm, PMIx, bash and the job script add to every step. */
const AMBIENT =
  /^(SLURM|SRUN_|PMIX?_|DISAGG(_|$)|(HOSTNAME|ENVIRONMENT|TMPDIR|PWD|OLDPWD|SHLVL|_)$|(CUDA|ROCR)_VISIBLE_DEVICES$|(GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK)$)/;

const AWKWARD = {
  json: '{"a": [1, 2], "b": {"c": "d e"}}',
  commas: "one,two,ALL,X=y",
  quotes: `it's "quoted" \\ here`,
  dollars: "$HOME $(echo no) `echo no` $$ * ~",
  lines: "first\n  second\n",
};
const AWKWARD_ENV = Object.fromEntries(Object.entries(AWKWARD).map(([name, value]) => [name.toUpperCase(), value]));

// Two prefill workers share a node and the decode worker spans two. TensorRT-LLM starts a process for each GPU.
const BACKENDS = [
  { engine: "sglang", processes: 5 },
  { engine: "vllm", processes: 5 },
  { engine: "mocker", processes: 5 },
  { engine: "trtllm", processes: 13 },
];

function configFor(engine, processes) {
  const role = { args: AWKWARD, env: AWKWARD_ENV };
  return {
    ...MOCKER,
    engine,
    roles: { prefill: { nodes: 1, workers: 2, ...role }, decode: { nodes: 2, workers: 1, ...role } },
    frontend: { ...MOCKER.frontend, args: AWKWARD, env: { ...AWKWARD_ENV, RECORDER_PROCESSES: String(processes) } },
    benchmark: {
      type: "custom",
      command: `echo '{"results": [{"point": {}, "metrics": {"output_throughput": 1}}]}' > /logs/result.json`,
    },
  };
}

describeWith(SERVICES, "with recorders in place of the engines", () => {
  it.concurrent.for(BACKENDS)(
    "$engine gets exactly the planned arguments and environment",
    async ({ engine, processes }, context) => {
      const recorders = PROGRAMS.map((name) => [
        `bin/${name}`,
        `#!/bin/bash\nexec '${process.execPath}' '${RECORDER}' ${name} "$@"\n`,
      ]);
      const files = { ...Object.fromEntries(recorders), "configs/job.yaml": configFor(engine, processes) };
      const project = projectOnLab(SERVICES, files, context);
      const submitter = {
        ...serviceEnv(SERVICES),
        PATH: [project.path("bin"), serviceEnv(SERVICES).PATH].join(delimiter),
      };
      const run = await project.vitest([], submitter);
      const { job } = project.verdicts();
      expect(job.status, run.all).toBe("passed");

      const [symbolic] = JSON.parse((await project.disagg(["plan", "configs/job.yaml", "--json"])).stdout).cases;
      const records = jobFiles(job, "records/*.record").map((text) => JSON.parse(text));
      const plan = bind(symbolic, records[0].env);
      const steps = plan.steps.filter(({ role }) => RECORDED_ROLES.includes(role));
      expect(records).toHaveLength(processes);

      const launches = Object.values(groupBy(records, ({ env }) => env.SLURM_STEP_ID)).map((tasks) => {
        const [{ argv, env }] = tasks;
        for (const task of tasks) expect(task).toMatchObject({ argv, env: AWKWARD_ENV });
        return { nodes: [...new Set(tasks.map(({ host }) => host))].sort(), argv, env };
      });
      expect(launches).toHaveLength(steps.length);
      for (const { nodes, argv, env } of steps) {
        const launch = launches.find(
          (each) => each.env.DYN_SYSTEM_PORT === env.DYN_SYSTEM_PORT && each.nodes.includes(nodes[0]),
        );
        expect(launch).toMatchObject({ nodes: [...nodes].sort(), argv, env });
        const unplanned = Object.keys(launch.env).filter(
          (name) => !(name in env || name in userEnv() || name in submitter || AMBIENT.test(name)),
        );
        expect(unplanned).toEqual([]);
      }

      // The plan itself could have mangled them, so they are also held against the config.
      for (const { argv, engineFile } of records) {
        if (engineFile) expect(parse(engineFile)).toMatchObject(AWKWARD);
        else
          for (const [name, value] of Object.entries(AWKWARD)) expect(argv[argv.indexOf(`--${name}`) + 1]).toBe(value);
      }
    },
  );
});

/** Replaces the plan's made-up nodes and job ID with those of the real job. */
function bind(plan, env) {
  const json = JSON.stringify(plan)
    .replace(/node0(\d)/g, (_, number) => env[`DISAGG_HOST_${number - 1}`])
    .replace(/10\.0\.0\.(\d)/g, (_, number) => env[`DISAGG_IP_${number - 1}`])
    .replace(/_1000_/g, `_${env.SLURM_JOB_ID}_`);
  return JSON.parse(json);
}

function groupBy(items, keyOf) {
  const groups = {};
  for (const item of items) groups[keyOf(item)] = [...(groups[keyOf(item)] ?? []), item];
  return groups;
}
