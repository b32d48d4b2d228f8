import { posix } from "node:path";
import type { Report } from "../backends/contract.ts";
import { ipOf } from "../backends/worker.ts";
import type { Job, Model } from "../model/job.ts";
import type { Mount } from "../model/plan.ts";
import { OUTPUT, type Ref, type Text, text } from "../model/text.ts";
import { fill } from "./placeholders.ts";

/** A checkout's folders, where recipes' own commands and scripts expect them. */
const SRTCTL_FOLDERS = {
  "/configs": "configs",
  "/srtctl-benchmarks": "src/srtctl/benchmarks/scripts",
};
/** Pyxis fails on a mount that is absent, as this is from older checkouts. */
const RECENT_SRTCTL_FOLDERS = { ...SRTCTL_FOLDERS, "/srtctl-runtime": "src/srtctl/runtime_scripts" };

export function jobMounts(job: Job, name: string, head: number, report: Report): Mount[] {
  const { model, srtctlRoot } = job;
  const jobId: Ref = { ref: "jobId" };
  const values = {
    job_id: jobId,
    run_name: text`${name}_${jobId}`,
    log_dir: OUTPUT,
    model_path: model?.path ?? "",
    head_node_ip: ipOf(head),
    container_image: job.image ?? "",
    gpus_per_node: String(job.gpusPerNode),
  };
  const stageParent = model?.source === "folder" && model.stageDir && posix.dirname(model.stageDir);
  const own = job.mounts.flatMap(({ source, target }): Mount[] => {
    if (/^\/logs\/?(:|$)/.test(target)) {
      report.warn("container_mounts", `${source} is not mounted: /logs is the job's output folder`);
      return [];
    }
    const unknown = `${source}:${target}`.match(/(?<!\$)\{\w+\}/g)?.find((each) => !(each.slice(1, -1) in values));
    if (unknown) report.error("container_mounts", `${unknown} is unknown: use ${Object.keys(values).join(", ")}`);
    return [{ source: fill(source, values), target: fill(target, values) }];
  });
  const folders = job.srtctlIsOld ? SRTCTL_FOLDERS : RECENT_SRTCTL_FOLDERS;
  const mounts = [
    ...(model?.source === "folder" ? [{ source: model.path, target: "/model" }] : []),
    ...(stageParent ? [samePath(stageParent === "/" ? (model.stageDir ?? "") : stageParent)] : []),
    ...Object.entries(srtctlRoot ? folders : {}).map(([target, folder]) => ({
      source: `${srtctlRoot}/${folder}`,
      target,
    })),
    ...own,
  ];
  return [...new Map(mounts.map((mount) => [JSON.stringify(mount), mount])).values()];
}

export function samePath(path: string, flags = ""): Mount {
  return { source: path, target: `${path}${flags}` };
}

/** Whether a path in the container lies under one of these mounts' targets. */
export function isUnder(path: string, targets: string[]): boolean {
  return targets.some((target) => `${path}/`.startsWith(`${target.replace(/\/?(:.*)?$/, "")}/`));
}

/** The model where it is kept: its folder, or its hub ID. */
export function storedModel(model: Model): Text {
  return model.source === "hub" ? model.path : { ref: "mounted", outside: model.path, inside: "/model" };
}

/** srtctl's `configs` folder, or whatever the config mounts in its place. */
export function configsFolder({ srtctlRoot, mounts }: Job): Ref | undefined {
  const own = mounts.findLast(({ target }) => /^\/configs\/?(:|$)/.test(target))?.source;
  const outside = own ?? (srtctlRoot && `${srtctlRoot}/configs`);
  return outside ? { ref: "mounted", outside, inside: "/configs" } : undefined;
}
