// Three ways to run the same sleeping jobs. Each throws unless every job succeeded.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { SERVICES, Unavailable } from "../../measure.mjs";
import { installHarness, LAUNCHER } from "../../project.mjs";

/** The project stays in `folder`, so that a second run there has a history. Each job adds its last moment to `ends`. */
export function harnessIn(folder, sleeps, inFlight) {
  mkdirSync(join(folder, "configs"), { recursive: true });
  installHarness(folder);
  const result = JSON.stringify({ results: [{ point: {}, metrics: { output_throughput: 200 } }] });
  for (const [index, seconds] of sleeps.entries()) {
    const command = `sleep ${seconds}; echo '${result}' >"$DISAGG_OUTPUT/result.json"; date +%s.%N >>'${folder}/ends'`;
    const config = {
      resources: { gpu_type: "h100" },
      backend: { type: "none" },
      benchmark: { type: "custom", command },
      thresholds: [{ metric: "output_throughput", min: 100 }],
    };
    writeFileSync(join(folder, "configs", `job${String(index).padStart(2, "0")}.yaml`), JSON.stringify(config));
  }
  const args = [LAUNCHER, "--disagg", "--batch-size", String(inFlight)];
  return (env) => execa(process.execPath, args, { cwd: folder, env, stdin: "ignore" });
}

/** With ReFrame's own defaults, its asynchronous policy and its polling among them. */
export function reframeIn(folder, sleeps, inFlight) {
  const reframe = join(SERVICES, "reframe/bin/reframe");
  if (!existsSync(reframe)) throw new Unavailable("it needs ReFrame: run scripts/install-services");
  const partition = { name: "batch", scheduler: "slurm", launcher: "srun", environs: ["builtin"], max_jobs: inFlight };
  mkdirSync(folder);
  writeFileSync(
    join(folder, "site.yaml"),
    JSON.stringify({ systems: [{ name: "lab", hostnames: [".*"], partitions: [partition] }] }),
  );
  writeFileSync(
    join(folder, "sleeps.py"),
    `import reframe as rfm
import reframe.utility.sanity as sn

@rfm.simple_test
class Sleep(rfm.RunOnlyRegressionTest):
    index = parameter(range(${sleeps.length}), fmt=lambda index: f"{index:02}")
    valid_systems = ["lab"]
    valid_prog_environs = ["builtin"]
    executable = "sleep"
    postrun_cmds = ["echo slept"]

    @run_after("init")
    def set_seconds(self):
        self.executable_opts = [str(${JSON.stringify(sleeps)}[self.index])]

    @sanity_function
    def has_slept(self):
        return sn.assert_found("slept", self.stdout)
`,
  );
  // Its tests then start in the order of the list, as the others' do.
  const args = ["-C", "site.yaml", "-c", "sleeps.py", "--run", "--exec-order=name"];
  return async (env) => {
    const own = { ...env, HOME: folder, TMPDIR: folder };
    const { stdout } = await execa(reframe, args, { cwd: folder, env: own, stdin: "ignore" });
    // It exits 0 after skipping a file that it cannot load.
    if (!stdout.includes(`Ran ${sleeps.length}/${sleeps.length} test`)) throw new Error(`ReFrame said:\n${stdout}`);
  };
}

/** The next batch waits for the whole of the last. It has no start-up, and learns of an end within half a second. */
export function fixedBatchesIn(folder, sleeps, inFlight) {
  mkdirSync(folder);
  return async (env) => {
    const slurm = async (command, ...args) => (await execa(command, args, { cwd: folder, env })).stdout;
    for (let first = 0; first < sleeps.length; first += inFlight) {
      const ids = [];
      for (const seconds of sleeps.slice(first, first + inFlight)) {
        ids.push(await slurm("sbatch", "--parsable", `--wrap=srun sleep ${seconds}`));
      }
      const states = async () => slurm("squeue", "-h", "--states=all", "-o", "%T", `--jobs=${ids}`);
      while (/PENDING|RUNNING|COMPLETING/.test(await states())) await setTimeout(500);
      if ((await states()).replaceAll("COMPLETED", "").trim()) throw new Error("a job of a fixed batch failed");
    }
  };
}
