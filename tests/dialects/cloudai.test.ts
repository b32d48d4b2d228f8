import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadCases } from "../../harness/dialects/index.ts";
import { planCase } from "../../harness/plan/index.ts";
import { folderWith } from "./load.ts";

const KV = `name = "kv"
description = "KV transfer"
test_template_name = "NIXLKVBench"

[cmd_args]
docker_image_url = "nixl:1"
model = "m.yaml"
model_config = "c.yaml"
num_iter = 1_6
`;
const SCENARIO = `name = "night"

[[Tests]]
id = "kv.1"
test_name = "kv"
time_limit = "01:30"
nodes = ["n-[1-2]"]
extra_srun_args = "--cpus-per-task 4 --label"
cmd_args = { backend = ["UCX", "Mooncake"], num_iter = 32 }

[[Tests]]
id = "ep"
name = "ep"
description = ""
test_template_name = "DeepEP"
iterations = 2
  [Tests.cmd_args]
  docker_image_url = "deepep:1"
  [[Tests.dependencies]]
  type = "start_post_comp"
  id = "kv.1"
`;
const OPTIONS = { site: {}, env: {}, images: [], set: [], unset: [] };

function load(name, files, options = {}) {
  const folder = folderWith({ "test/any.toml": KV, "test_scenario/s.toml": SCENARIO, ...files });
  return Object.assign(loadCases(join(folder, name), "t", { ...OPTIONS, ...options }), { folder });
}
const brief = ({ file, line, key, message }) => `${basename(file)}:${line} ${key ?? ""} ${message}`;

describe("a scenario", () => {
  it("gives a test for each entry, sweep value and iteration, with its dependencies as needs", () => {
    const tests = load("test_scenario/s.toml");
    const sweep = [":kv.1_backend=UCX", ":kv.1_backend=Mooncake"];
    expect(tests.map((test) => [test.id, test.case.needs])).toEqual([
      ["t:kv.1_backend=UCX", []],
      ["t:kv.1_backend=Mooncake", []],
      ["t:ep", sweep],
      ["t:ep_iteration2", sweep],
    ]);
    expect(tests[0].case.job).toMatchObject({
      nodes: 2,
      image: "nixl:1",
      slurm: {
        timeLimitSeconds: 5400,
        directives: { nodelist: "n-[1-2]" },
        srunOptions: { "cpus-per-task": "4", label: "" },
      },
      workloads: { benchmark: { model_cfg: "c.yaml", kvbench_args: { num_iter: 32 } } },
    });
    expect(tests[0].case.source.files.map(({ path }) => basename(path))).toEqual(["s.toml", "any.toml"]);
  });

  it("takes a wrapper, --set and --image, and stores each test so that it loads alone", () => {
    const wrapper = `extends: test_scenario/s.toml
thresholds: [{metric: bandwidth_gb_s, min: 5, when: {variant: kv.1}}]
extra_env_vars: {HF_TOKEN: hf_abcdefghijklmnop}
`;
    const options = { set: ["cmd_args.num_iter=64"], images: ["tonight"] };
    const tests = load("w.yaml", { "w.yaml": wrapper }, options);
    expect(tests.map((test) => test.case.thresholds.length)).toEqual([1, 1, 0, 0]);
    expect(tests[0].case.job).toMatchObject({
      image: "tonight",
      workloads: { benchmark: { kvbench_args: { num_iter: 64 } } },
    });
    for (const { id, case: original } of tests) {
      expect(original.source.resolved).not.toContain("hf_abcdefghijklmnop");
      writeFileSync(join(tests.folder, "stored.yaml"), original.source.resolved);
      const again = loadCases(join(tests.folder, "stored.yaml"), id, { ...OPTIONS, images: ["tonight"] });
      expect(again).toMatchObject([{ id, case: { needs: original.needs, seriesKey: original.seriesKey } }]);
      expect(again[0].case.thresholds).toHaveLength(original.thresholds.length);
    }
  });

  it.each([
    ["start_post_init", 2, /starts once kv.1 has ended/],
    ["end_post_comp", 0, /has no effect: ep runs to its own end/],
  ])("says what becomes of %s", (type, needs, message) => {
    const test = load("s.toml", { "s.toml": SCENARIO.replace("start_post_comp", type) }).at(-1);
    expect(test.case.needs).toHaveLength(needs);
    expect(test.warnings.map(brief)).toEqual([expect.stringMatching(message)]);
  });

  it("finds its tests where tests_dir says", () => {
    const files = {
      "far/away/t.toml": KV.replace("nixl:1", "far:1"),
      "w.yaml": "extends: test_scenario/s.toml\ntests_dir: far",
    };
    expect(load("w.yaml", files)[0].case.job.image).toBe("far:1");
  });
});

it.each([
  [KV.replace("NIXLKVBench", "NcclTest"), /^f.toml:3 test_template_name CloudAI's workload NcclTest is not supported/],
  [`${KV}wait_etcd_for = "soon"`, /^f.toml:10 cmd_args.wait_etcd_for expected a whole number/],
  [`${KV}model = "again"`, /^f.toml:10 {2}not valid TOML/],
  [`${KV}backend = []`, /^f.toml:10 cmd_args.backend a sweep needs/],
  [`${KV}x = ${"[".repeat(80)}${"]".repeat(80)}`, /nested deeper than the limit of 64/],
  [`git_repo = []\n${KV}`, /^f.toml:1 git_repo unknown key. Did you mean git_repos\?/],
  [`time_limit = 3600\n${KV}`, /^f.toml:1 time_limit the bare number 3600 is ambiguous/],
  [KV.replace(/docker.*\n/, ""), /^f.toml:5 cmd_args.docker_image_url is required/],
  [SCENARIO.replace('test_name = "kv"', 'test_name = "kw"'), /^f.toml:5 Tests\[0\].test_name no test is named kw/],
  [SCENARIO.replace('  id = "kv.1"', '  id = "kv.2"'), /^f.toml:21 .* no entry has the id kv.2. Did you mean kv.1\?/],
  [SCENARIO.replace("n-[1-2]", "batch:rack:2"), /^f.toml:7 nodes PARTITION:GROUP:COUNT/],
  [SCENARIO.replace("--cpus-per-task", "-c"), /^f.toml:8 extra_srun_args expected long options/],
])("names the line of a fault (%#)", (text, message) => {
  expect(load("f.toml", { "f.toml": text })[0].errors.map(brief)).toEqual([expect.stringMatching(message)]);
});

it("reports the planner's findings in CloudAI's spelling", () => {
  const [test] = load("f.toml", { "f.toml": `${KV}source = "file"` });
  expect(planCase(test.case, { supportsSegment: true }).errors.map(brief)).toEqual([
    "f.toml:10 cmd_args.source UCX moves no file: use memory or gpu",
  ]);
});

it("fills in variables in extra_env_vars, and runs no command", () => {
  const text = `${KV}[extra_env_vars]\nPATH = "/opt/a b:$PATH"\nLIST = '"0,1"'\nWHO = "$(id)"\n`;
  const [test] = load("f.toml", { "f.toml": text });
  expect(test.case.job.env).toEqual({ LIST: "0,1", WHO: "$(id)" });
  expect(test.case.job.shellPreamble).toMatch(`export PATH='/opt/a b:'"$PATH"`);
  expect(test.warnings.map(brief)).toEqual([
    expect.stringMatching(/^f.toml:13 extra_env_vars.WHO only plain variables/),
  ]);
});

it("refuses the MoE benchmark under its earlier name, DeepEP", () => {
  const old =
    'name = "ll"\ntest_template_name = "DeepEP"\n[cmd_args]\ndocker_image_url = "a:1"\nmode = "low_latency"\n';
  const [test] = load("test/old.toml", { "test/old.toml": old });
  expect(test.errors.map(brief)).toEqual([expect.stringMatching(/^old.toml:5 cmd_args.mode .*MoEBenchmark/)]);
});
