import { isSecret } from "./secrets.ts";

/** Shorter values would hide innocent text, and protect nothing. */
const SHORTEST_SECRET = 6;

export function secretValues(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value]) => (value && isSecret(name, value) ? [value] : []));
}

/** Hides the secrets in text taken from a job's logs. */
export function redact(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, secret) => hidden.replaceAll(secret, "[secret]"), text);
}

/** `KEY=VALUE` texts, with the value hidden where the key, or a key inside the value, names a credential. */
export function hideSecretPairs(pairs: string[]): string[] {
  return pairs.map((pair) => {
    const [, key = "", value = ""] = pair.match(/^([^=]*)=(.*)$/s) ?? [];
    const names = [key.match(/[\w-]+(?=["']?$)/)?.[0] ?? "", ...(value.match(/[\w-]+(?=["']?\s*[:=])/g) ?? [])];
    return names.some((name) => isSecret(name, value)) ? `${key}=[secret]` : pair;
  });
}
