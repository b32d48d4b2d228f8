import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { globSync } from "tinyglobby";
import { test } from "vitest";
import { loadSite } from "../../harness/config/site.ts";
import { loadCases } from "../../harness/dialects/index.ts";
import { renderManifests } from "../../harness/schedulers/kubernetes/manifests.ts";
import { jobRequest } from "../../harness/suite/job-request.ts";
import { planTest } from "../../harness/suite/planned.ts";
import { loadRules } from "../../harness/triage/index.ts";
import { CHECKOUT } from "../support/project.ts";
import { describeWith } from "../support/services.ts";
import { api, createNamespace } from "./kubernetes/control-plane.ts";

const CORPUS = join(CHECKOUT, "../shared/corpus");
const COMMON = {
  queue: "gpus",
  priority_tier: "default",
  topology: "same-site",
  gpu_class: "h100-80gb",
  data_pvc: "data",
  tolerations: [{ operator: "Exists" }, { key: "a", value: "b", effect: "NoExecute", toleration_seconds: 5 }],
};
/** Taken in turn, so that every setting meets the server. */
const SITES = [
  {},
  {
    ...COMMON,
    rdma: { enabled: true, resource_name: "rdma/ib" },
    cpu_request: "8",
    memory_limit: "64Gi",
    result_pvc: "data",
  },
  {
    ...COMMON,
    gpu_resource_mode: "mig",
    mig_profile: "1g.18gb",
    env_secret: { KEY: "keys:one" },
    result_pvc: "results",
  },
  {
    imex: { claim_template: "rack" },
    gpu_resource_mode: "dra",
    gpu_claim_template: "gpus",
    service_account: "runner",
    image_pull_secrets: ["registry"],
  },
];

/** Has the server check each file's Jobs and Services, without creating them. Returns how many Jobs there were. */
async function validate(context, files, site) {
  const namespace = await createNamespace();
  context.onTestFinished(() => namespace.remove());
  const job = { settings: { scheduler: "kubernetes" }, rules: loadRules() };
  const containers = Object.fromEntries(
    Object.keys(site.containers).map((alias) => [alias, `registry.example/${alias}`]),
  );
  const manifests = files.flatMap((file, index) => {
    const kubernetes = SITES[index % SITES.length];
    // Without what is refused there, so that as many as can be are rendered.
    const edits = { images: ["registry.example/engine:1"], set: [], unset: [] };
    return loadCases(file, "t", { site: { ...site, containers, kubernetes }, env: {}, ...edits }).flatMap((loaded) => {
      if (loaded.case) Object.assign(loaded.case.job.slurm, { directives: {}, srunOptions: {} });
      const { plan } = planTest(loaded, job.settings);
      const request = plan && jobRequest(loaded.case, plan, { name: "t", dir: "/r", since: 0 }, job);
      return request ? renderManifests({ ...request, avoidNodes: ["a", "b"] }).slice(1) : [];
    });
  });
  const distinct = new Map(manifests.map((manifest) => [JSON.stringify(manifest), manifest]));
  await pLimit(4).map(distinct.values(), (manifest) =>
    api("POST", `${namespace.pathOf(`${manifest.kind.toLowerCase()}s`)}?dryRun=All&fieldValidation=Strict`, manifest),
  );
  return manifests.filter(({ kind }) => kind === "Job").length;
}

describeWith(["kubernetes"], "the API server, under strict field validation", () => {
  test("accepts the shipped configs", async (context) => {
    const files = globSync("configs/{gb300,h100,local}/[!_]*.yaml", { cwd: CHECKOUT, absolute: true });
    const { site } = loadSite(CHECKOUT, { SRTSLURM_CONFIG: "srtslurm.example.yaml" });
    context.expect(await validate(context, files, site)).toBeGreaterThanOrEqual(files.length);
  });

  test("accepts other projects' configs", async (context) => {
    context.skip(!existsSync(CORPUS), "no corpus beside this checkout");
    const files = globSync(["srtctl/recipes/**/*.yaml", "srtctl2/**/*.yaml", "trtllm/**/*.yaml", "cloudai/**/*.toml"], {
      cwd: CORPUS,
      absolute: true,
    });
    const { site } = loadSite(CORPUS, { SRTSLURM_CONFIG: "srtctl/srtslurm.yaml" });
    const jobs = await validate(context, files, site);
    console.log(`${jobs} Jobs from ${files.length} files`);
    context.expect(jobs).toBeGreaterThan(100);
  });
});
