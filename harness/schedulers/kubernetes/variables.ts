import type { PodSettings } from "../../model/pods.ts";
import { bindText, refsIn, type Text } from "../../model/text.ts";
import { InputError } from "../../support/errors.ts";
import { POD_OUTPUT } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { objectName, settingsOf } from "./metadata.ts";

export type Variable = { name: string } & ({ value: string } | { valueFrom: object });

/** Lets a Pod into its job, and no stranger. */
export const TOKEN = "DISAGG_TOKEN";

/** Kubernetes expands `$(NAME)` and `$$` in commands and values. */
export function literally(value: string): string {
  return value.replace(/\$(?=[$(])/g, "$$$$");
}

export function plain(name: string, value: string): Variable {
  return { name, value: literally(value) };
}

export function fromField(name: string, fieldPath: string): Variable {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export function fromSecret(name: string, secret: string, key = name): Variable {
  return { name, valueFrom: { secretKeyRef: { name: secret, key } } };
}

/** The keys of the job's own Secret, apart from its token. */
export function secretNames(job: JobRequest): string[] {
  const wanted = refsIn(job.plan).flatMap((ref) => (ref.ref === "secret" ? ref.name : []));
  const { envSecret = {} } = settingsOf(job);
  return [...new Set([...Object.keys(job.env), ...wanted])].filter((name) => !(name in envSecret));
}

/** For every container that runs the job's own commands. */
export function variablesOf(job: JobRequest, { envSecret = {} }: PodSettings): Variable[] {
  const name = objectName(job);
  return [
    ...secretNames(job).map((variable) => fromSecret(variable, name)),
    ...Object.entries(envSecret).map(([variable, { secret, key }]) => fromSecret(variable, secret, key)),
    plain("DISAGG_JOB_ID", name),
    plain("DISAGG_OUTPUT", POD_OUTPUT),
  ];
}

/** The plan's variables and its program's. A secret within a value is filled in by the kubelet. */
export function programVariables({ plan }: JobRequest): Variable[] {
  const env: Record<string, Text> = { ...plan.env, ...plan.program?.env };
  return Object.entries(env).flatMap(([name, value]) => {
    const filled = bindText(value, (ref) => {
      if (ref.ref === "secret") return `\0${ref.name}\0`;
      throw new InputError(`${name} refers to the job's ${ref.ref}, which a Pod's own command cannot be given`);
    });
    if (filled === `\0${name}\0`) return [];
    return { name, value: literally(filled).replace(/\0(\w+)\0/g, "$($1)") };
  });
}
