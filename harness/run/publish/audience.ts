import { ownCredentials, reportingOf } from "../../config/reporting.ts";
import type { Case } from "../../model/case.ts";
import type { Reporting } from "../../model/reporting.ts";
import type { Project } from "../../suite/project.ts";
import { isSecret } from "../../support/secrets.ts";
import type { RunTest } from "../admit.ts";
import { keyOf } from "../stored-tests.ts";

/** For the tests of one run: who is told of each, and what nobody may be told. */
export class Audience {
  readonly #project: Project;
  readonly #tests = new Map<string, RunTest>();
  readonly #ownVariables = new Set<string>();
  readonly #values = new Set<string>();
  /** Of the secrets that a job is given, and so may print. */
  readonly #names = new Set<string>();

  constructor(project: Project) {
    this.#project = project;
    for (const [name, value = ""] of Object.entries(project.env)) if (isSecret(name, value)) this.#know(name, value);
    if (project.settings.webhook_url) this.#values.add(project.settings.webhook_url);
    this.#addOwn(project.site.reporting);
  }

  add(tests: RunTest[]): void {
    for (const test of tests) {
      this.#tests.set(keyOf(test), test);
      this.#addOwn(this.reportingOf(keyOf(test)));
      for (const [name, value] of Object.entries({ ...test.case?.secrets, ...test.writtenSecrets })) {
        this.#know(`${name.replace(/^DISAGG_SECRET_/, "")} in ${test.id}`, value);
      }
      // A config can make a secret of any variable, as in `HF_TOKEN: $MINE`.
      for (const name of secretsNamedBy(test.case?.job)) this.#know(name, this.#project.env[name]);
    }
  }

  testOf(key: string): RunTest | undefined {
    return this.#tests.get(key);
  }

  reportingOf(key: string): Reporting {
    return reportingOf(this.#project.site.reporting, this.#tests.get(key)?.case?.reporting?.());
  }

  get secrets(): string[] {
    return [...this.#values];
  }

  get secretNames(): string[] {
    return [...this.#names].filter((name) => !this.#ownVariables.has(name) && name !== "DISAGG_WEBHOOK_URL");
  }

  /** The harness's own credentials, but for those that the config asks for. */
  withheldFrom({ job, requiresEnv }: Case): string[] {
    const asked = [...requiresEnv, ...secretsNamedBy(job)];
    return [...this.#ownVariables].filter((name) => !asked.includes(name));
  }

  #addOwn(reporting: Reporting = {}): void {
    const { variables, values } = ownCredentials(reporting, this.#project.env);
    for (const name of variables) this.#ownVariables.add(name);
    for (const value of values) this.#values.add(value);
  }

  #know(name: string, value: string | undefined): void {
    if (!value) return;
    this.#names.add(name);
    this.#values.add(value);
  }
}

function secretsNamedBy(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  if ("$secret" in value) return [String(value.$secret)];
  if ("ref" in value && value.ref === "secret" && "name" in value) return [String(value.name)];
  return Object.values(value).flatMap(secretsNamedBy);
}
