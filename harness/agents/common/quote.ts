import { redact, secretValues, shortened } from "../../support/redact.ts";

const LONGEST_QUOTE = 300;
const SECRETS = secretValues(process.env);

/** The start of a server's own words. Secrets are hidden first, since the cut could leave a part that nothing knows. */
export function quoted(words: string): string {
  return shortened(redact(words, SECRETS), LONGEST_QUOTE);
}
