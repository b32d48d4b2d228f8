import { messageOf } from "../../support/errors.ts";
import type { Submission } from "../scheduler.ts";
import type { Kubectl } from "./kubectl.ts";
import type { Address } from "./notes.ts";

/**
 * The values of a program's `env_secret`, held in memory so that they can be hidden in what it printed. Its Pods have
 * no supervisor to do that.
 */
export class UserSecrets {
  readonly #kubectl: Kubectl;
  /** All ever seen: a Secret may be rotated or deleted while a job runs. */
  readonly #values = new Map<string, Set<string>>();

  constructor(kubectl: Kubectl) {
    this.#kubectl = kubectl;
  }

  /** Throws if they cannot be read. A Secret that does not exist is the kubelet's to report. */
  async valuesFor(address: Address): Promise<string[]> {
    const { name, secretsToHide = [] } = address;
    const values = this.#values.get(name) ?? new Set();
    this.#values.set(name, values);
    for (const secret of new Set(secretsToHide.map((each) => each.secret))) {
      const found = await this.#kubectl.output(address, ["get", "secret", secret, "--ignore-not-found", "-o", "json"]);
      const { data = {} } = found.trim() ? JSON.parse(found) : {};
      for (const { key } of secretsToHide.filter((each) => each.secret === secret && each.key in data)) {
        values.add(Buffer.from(data[key], "base64").toString());
      }
    }
    return [...values];
  }

  /** Why a job must not be submitted now, if its logs could not be cleaned. */
  async obstacle(address: Address): Promise<Submission | undefined> {
    try {
      await this.valuesFor(address);
      return undefined;
    } catch (error) {
      const message = `env_secret must be readable, so that its values can be hidden in the logs: ${messageOf(error)}`;
      return { outcome: message.includes("(Forbidden)") ? "refused" : "deferred", message };
    }
  }
}
