import { COMPUTE_DOMAINS } from "./compute-domain.ts";
import { kindNamed } from "./kinds.ts";
import type { Kubectl } from "./kubectl.ts";
import type { Address } from "./notes.ts";

/** kubectl then deletes nothing at all, so such a type is asked for by itself. */
const NO_SUCH_TYPE = /doesn't have a resource type/;

/** Deletes all that was created for a job, without waiting. Throws if any of it may be left. */
export async function removeObjects(kubectl: Kubectl, address: Address, { keepsWorkload = false } = {}): Promise<void> {
  const [common = [], ...optional] = removals(address, keepsWorkload);
  await kubectl.output(address, common);
  for (const args of optional) {
    await kubectl.output(address, args).catch((error: Error) => {
      if (!NO_SUCH_TYPE.test(error.message)) throw error;
    });
  }
}

export function removeObjectsSync(kubectl: Kubectl, address: Address): void {
  for (const args of removals(address, false)) kubectl.runSync(address, args);
}

function removals({ name, kind, hasComputeDomain }: Address, keepsWorkload: boolean): string[][] {
  const common = [...(keepsWorkload ? [] : [kindNamed(kind).resource]), "services", "configmaps", "secrets"];
  return [common.join(","), ...(hasComputeDomain ? [COMPUTE_DOMAINS] : [])].map((resources) => [
    ...["delete", resources, name],
    ...["--ignore-not-found", "--wait=false", "--cascade=background"],
  ]);
}
