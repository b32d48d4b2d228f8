import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { loadSite } from "../../harness/config/site.ts";
import { loadCases } from "../../harness/dialects/index.ts";
import { planCase } from "../../harness/plan/index.ts";
import { previewPlan } from "../../harness/plan/preview.ts";

// Holds what surrounds the workers against recorded launches of srtctl. docs/from-srtctl.md has the differences allowed here.

const CORPUS = fileURLToPath(new URL("../../../shared/corpus/srtctl/", import.meta.url));
const ENV = { HOME: "/home/user", USER: "user", SRTSLURM_CONFIG: `${CORPUS}srtslurm.yaml` };
/** Bugs that change the jobs themselves, or how many there are. */
const OTHER_JOBS = /sweep|placement|zip-null/;
const OWN_PATHS = ["-sd", "-c", "--data-dir"];
const ROLES = {
  nats: "nats",
  etcd: "etcd",
  mooncake: "mooncake",
  download: "download",
  stageModel: "stage_model",
  nginx: "nginx",
  dcgmExporter: "dcgm_exporter",
  nodeExporter: "node_exporter",
};

let launches = null;

function compare(name, check) {
  it(name, ({ skip }) => {
    skip(!existsSync(CORPUS), "the corpus of srtctl's launches is not beside this checkout");
    launches ??= loadLaunches();
    const compared = launches.filter(
      ({ theirs, ours, about }) => check(theirs, ours, (value) => expect(value, about)) !== false,
    );
    expect(compared.length).toBeGreaterThan(0);
  });
}

function loadLaunches() {
  const options = { site: loadSite(CORPUS, ENV).site, env: ENV, images: [], set: [], unset: [] };
  return globSync("**/*.json", { cwd: `${CORPUS}expected` }).flatMap((file) => {
    const { recipe, variants } = JSON.parse(readFileSync(`${CORPUS}expected/${file}`, "utf8"));
    if (variants.some(({ bugs = [] }) => OTHER_JOBS.test(bugs.join()))) return [];
    const cases = loadCases(`${CORPUS}recipes/${recipe}`, "t", options);
    return variants
      .filter(({ id }) => id !== "base")
      .flatMap((theirs, index) => {
        if (theirs.status !== "ok" || theirs.preflight) return [];
        const { plan } = planCase(cases[index].case, { supportsSegment: true });
        return { theirs, ours: { ...previewPlan(plan), plan }, about: `${recipe} ${theirs.id}` };
      });
  });
}

function processesOf(group) {
  const merged = (each, key) => ({ ...group.common[key], ...each[key] });
  return (group ? (group.each ?? [{}]) : []).map((each) => ({
    ...group.common,
    ...each,
    flags: merged(each, "flags"),
    env: merged(each, "env"),
  }));
}

const withRole = ({ steps }, role) => steps.filter((step) => step.role === role);
const byAddress = (url) => url.replace(/node0?(\d+)/, "10.0.0.$1");

compare(
  "starts the same helpers, on the same nodes, in the same images and with the same flags",
  (theirs, ours, hold) => {
    for (const [group, role] of Object.entries(ROLES)) {
      const [expected, actual] = [processesOf(theirs.steps[group]), withRole(ours, role)];
      hold(actual.map(({ nodes, image }) => [role, nodes, image])).toEqual(
        expected.map(({ nodes, image = theirs.image }) => [role, nodes, image]),
      );
      for (const [index, { cmd, flags, env, nofile }] of expected.entries()) {
        const { argv, prelude = [] } = actual[index];
        hold(actual[index].env).toMatchObject(env);
        hold(prelude.includes(`ulimit -n ${nofile}`)).toBe(nofile !== undefined);
        // These two are scripts of our own, given the same model and paths.
        if (role === "download" || role === "stage_model") {
          hold(argv.slice(2)).toEqual(cmd.slice(2));
          continue;
        }
        hold(argv[0]).toBe(cmd[0].replace("/configs/", ""));
        const words = argv.flatMap((word) => (word.startsWith("-") ? word.split("=") : word));
        for (const [name, value] of Object.entries(flags).filter(([name]) => !OWN_PATHS.includes(name))) {
          const found = words.includes(name) && (value === true || words[words.lastIndexOf(name) + 1]);
          hold([name, found]).toEqual([name, value.repeat?.at?.(-1) ?? value]);
        }
      }
    }
  },
);

compare("prepares the same steps in the same order", (theirs, ours, hold) => {
  for (const role of ["prefill", "decode", "agg", "frontend"]) {
    const expected = processesOf(theirs.steps[role]).map(({ prepare = [] }) =>
      prepare.filter((action) => action !== "fingerprint"),
    );
    const actionOf = (line) =>
      line.includes("install-dynamo") ? "installDynamo" : line.includes("/configs/patches/") ? "setupScript" : [];
    hold(withRole(ours, role).map(({ prelude = [] }) => prelude.flatMap(actionOf))).toEqual(expected);
  }
  const installs = ours.steps.flatMap(({ prelude = [] }) => prelude.filter((line) => line.includes("install-dynamo")));
  const { version, hash, wheel } = theirs.dynamoInstall ?? {};
  for (const line of installs) hold(line).toContain(` ${version ?? hash ?? wheel ?? "HEAD"}`);
});

compare("waits for the same ports, pages and worker counts", ({ health, frontend }, { probes }, hold) => {
  const targets = probes.map(({ target }) => target);
  for (const wait of health.waits ?? []) hold(targets).toContain(byAddress(wait));
  const url = new URL(byAddress(health.url));
  hold(new URL(probes.findLast(({ body }) => body).target).host).toBe(url.host);
  const pages = probes.filter(({ phase, target }) => phase === "health" && target.endsWith(url.pathname));
  hold(pages.length).toBeGreaterThan(0);
  for (const { counts, timeoutSeconds, intervalSeconds } of pages) {
    hold([timeoutSeconds, intervalSeconds]).toEqual([health.timeoutSeconds, health.intervalSeconds]);
    if (frontend !== "dynamo" && frontend !== "sglang") continue;
    const awaited = (role) => counts.find(({ label }) => label.startsWith(role))?.atLeast ?? 0;
    hold([awaited("prefill"), awaited("decode")]).toEqual([health.prefill, health.decode]);
  }
});

compare("writes the same files", ({ files = {} }, ours, hold) => {
  for (const [name, expected] of Object.entries(files)) {
    const actual = ours.files[name];
    if (name === "nginx.conf") {
      const setting = (key) => actual.match(new RegExp(`${key} ([^; ]+)`))?.[1];
      hold({
        listen: setting("listen"),
        upstreams: [...actual.matchAll(/server (\d\S+);/g)].map(([, address]) => address),
        keepalive_timeout: setting("keepalive_timeout"),
        hash_key: setting("map"),
        worker_rlimit_nofile: setting("worker_rlimit_nofile"),
      }).toEqual(expected);
    } else if (name === "nats.conf") hold(actual).toContain(`max_payload: ${expected.max_payload}\n`);
    else if (name !== "tachometer_config.toml") hold(actual).toEqual(expected);
    if (!name.startsWith("trtllm_config")) continue;
    hold(parse(ours.plan.files.find((file) => file.name === name).content, { version: "1.1" })).toEqual(expected);
  }
});

compare("samples the same endpoints", ({ files }, ours, hold) => {
  const endpoints = files?.["tachometer_config.toml"]?.endpoints;
  if (!endpoints) return false;
  hold(withRole(ours, "sampler")[0].argv).toEqual(expect.arrayContaining(endpoints.map(({ url }) => byAddress(url))));
});

compare("wraps workers in the same nsys command", (theirs, ours, hold) => {
  const pairs = ["prefill", "decode", "agg"].flatMap((role) =>
    processesOf(theirs.steps[role]).map((process, index) => [process, withRole(ours, role)[index]]),
  );
  for (const [{ nsys, nsysOutput }, { wrapper }] of pairs) {
    const added = nsys?.includes("--duration") && !nsys.includes("--kill") ? ["--kill", "none"] : [];
    hold(wrapper?.toSorted()).toEqual(nsys && [...nsys, ...added, "-o", nsysOutput].toSorted());
  }
});

compare("triggers the same profilers", ({ client, backend }, ours, hold) => {
  const calls = client?.http?.filter(({ url }) => url.endsWith("start_profile")) ?? [];
  if (calls.length === 0 || backend === "trtllm") return false;
  const words = ours.steps.flatMap(({ argv }) => argv);
  const bodies = words.filter((word) => word.startsWith('{"output_dir"')).map((word) => JSON.parse(word));
  hold(words.filter((word) => word.endsWith("start_profile"))).toEqual(calls.map(({ url }) => url));
  hold(bodies).toEqual(calls.map(({ post }) => post));
});

compare("gives a custom command the same variables", ({ benchmarkType, steps, jobEnv }, ours, hold) => {
  if (benchmarkType !== "custom") return false;
  const [{ env, image, nodes }] = processesOf(steps.benchmark);
  hold(withRole(ours, "benchmark")[0]).toMatchObject({ env: { ...jobEnv, ...env }, nodes, ...(image && { image }) });
});
