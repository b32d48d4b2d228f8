import type { Report } from "../backends/contract.ts";
import { isImageFile, type Job } from "../model/job.ts";
import type { Container, GeneratedFile, Mount, Prerequisite, Step } from "../model/plan.ts";
import { slurmOptions } from "./allocation.ts";
import type { PortTable } from "./ports.ts";

/** What every part of the planner reads, and the lists that any part may add to. */
export interface Draft<J extends Job = Job> {
  job: J;
  report: Report;
  ports: PortTable;
  /** The node count of each component. */
  components: number[];
  mounts: Mount[];
  nodeImage: string | undefined;
  files: GeneratedFile[];
  prerequisites: Prerequisite[];
  notes: string[];
}

/** A step's `container`, if there is an image. `key` is where the config names it. */
export function inImage(draft: Draft, image: string | undefined, key: string): { container?: Container } {
  if (image === undefined) return inJobImage(draft);
  if (isImageFile(image)) need(draft, { kind: "file", path: image, key });
  return { container: { image, mounts: draft.mounts } };
}

export function inJobImage(draft: Draft): { container?: Container } {
  return draft.job.image === undefined ? {} : inImage(draft, draft.job.image, "model.container");
}

export function need({ prerequisites }: Pick<Draft, "prerequisites">, wanted: Prerequisite): void {
  if (!prerequisites.some(({ path }) => path === wanted.path)) prerequisites.push(wanted);
}

export function addFile({ files }: Draft, file: GeneratedFile): void {
  if (!files.some(({ name }) => name === file.name)) files.push(file);
}

/** The config's `srun_options`. */
export function jobSrunOptions({ job, report }: Draft): NonNullable<Step["srun"]> {
  return slurmOptions(job.slurm.srunOptions, "srun_options", report);
}
