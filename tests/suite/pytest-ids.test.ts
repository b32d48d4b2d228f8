import { expect, test } from "vitest";
import { planTest } from "../../harness/suite/planned.ts";
import { loadOptionsOf, openProject } from "../../harness/suite/project.ts";
import { selectTests } from "../../harness/suite/select.ts";
import { folderWith } from "../dialects/load.ts";
import { trtllmConfig } from "../support/trtllm.ts";

const PYTEST = "test_disagg.py::TestDisaggBenchmark::test_benchmark";

function select(lines, env = {}, files = {}) {
  const root = folderWith({
    "package.json": "{}",
    "test_configs/disagg/perf/m_001.yaml": trtllmConfig(),
    "test_configs/disagg/perf/m_001-temp.yaml": trtllmConfig(),
    "test_configs/templates/blank.yaml": "",
    "test_configs/wideep/perf/m_1k1k.yaml": trtllmConfig({ metadata: { supported_gpus: ["GB300"] } }),
    "list.txt": lines?.join("\n") ?? "",
    ...files,
  });
  const project = openProject(root, env, { testlist: lines && "list.txt" }, () => {});
  return { ...selectTests(project.settings, loadOptionsOf(project), root), settings: project.settings };
}

const idsOf = ({ tests }) => tests.map(({ id }) => id);

test.for([
  [`${PYTEST}[disagg_perf_m_001]`, "disagg/perf/m_001"],
  ["disagg_perf_m_001", "disagg/perf/m_001"],
  [`${PYTEST}[disagg_perf_file:m_001_1k1k_ctx:1_gen:4_tep:8_ccbackend:NIXL]`, "disagg/perf/m_001"],
  ["perf/test_perf_sanity.py::test_e2e[disagg-gen_only-m_001]", "disagg/perf/m_001:gen_only"],
  ["perf/test_perf_sanity.py::test_e2e[disagg_upload-m_001]", "disagg/perf/m_001:e2e"],
  ["  - perf/test_perf_sanity.py::test_e2e[aggr_upload-ctx_only-m_1k1k] ISOLATION", "wideep/perf/m_1k1k:ctx_only"],
])("%s names %s", ([line, id]) => {
  expect(select([line]).tests).toMatchObject([{ id, errors: [] }]);
});

test("a mode is found by its ID although the launcher's rules refuse the file", () => {
  const files = { "test_configs/short.yaml": trtllmConfig({ benchmark: { input_length: 120 } }) };
  expect(select(["short:e2e"], {}, files).tests).toMatchObject([{ id: "short:e2e", errors: [] }]);
});

test("TIMEOUT is the job's time limit, and SKIP waives", () => {
  const { tests, settings } = select([
    "perf/test_perf_sanity.py::test_e2e[disagg_upload-e2e-m_001] TIMEOUT (90)",
    `${PYTEST}[disagg_perf_m_001] TIMEOUT (5) SKIP (https://example.com/bugs#1)`,
  ]);
  expect(planTest(tests[0], settings).plan?.timeLimitSeconds).toBe(5400);
  expect(tests[1].skip?.reason).toBe("https://example.com/bugs#1");
});

test("a line that names no config is an invalid test, with the nearest one", () => {
  const [{ errors }] = select([`${PYTEST}[disagg_perf_m_002]`]).tests;
  expect(errors).toMatchObject([{ line: 1, message: expect.stringContaining("[disagg_perf_m_001]") }]);
});

test("GPU_TYPE selects by supported_gpus, and is GB200 if unset", () => {
  expect(select(undefined)).toMatchObject({ tests: [{ id: "disagg/perf/m_001" }], leftOut: { "not for gb200": 1 } });
  expect(idsOf(select(undefined, { GPU_TYPE: "GB200_LYRIS" }))).toEqual(["disagg/perf/m_001"]);
  expect(idsOf(select(undefined, { DISAGG_GPU_TYPE: "GB200_LYRIS" }))).toEqual(["disagg/perf/m_001"]);
  expect(select(undefined, { GPU_TYPE: "GB300" }).tests.map(({ gpuType }) => gpuType)).toEqual(["gb300", "gb300"]);
  expect(idsOf(select(undefined, { GPU_TYPE: "GB200", DISAGG_GPU_TYPE: "h100" }))).toEqual([]);
});

test("the old harnesses' variables name the configs folder, over disagg.yaml", () => {
  const root = folderWith({ "disagg.yaml": "configs: own", "old/test_configs/a.yaml": "" });
  const configs = (env) => openProject(root, env, {}, () => {}).settings.configs.slice(root.length);
  expect(configs({ WORK_DIR: "old" })).toBe("/old/test_configs");
  expect(configs({ WORK_DIR: "unrelated" })).toBe("/own");
  expect(configs({ WORK_DIR: "old", DISAGG_CONFIG_FOLDER: "flat" })).toBe("/flat");
  expect(configs({ DISAGG_CONFIGS: "set", DISAGG_CONFIG_FOLDER: "flat" })).toBe("/set");
});
