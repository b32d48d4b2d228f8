/** A number whose spelling matters: `1.0` must not reach a flag or an engine's file as `1`. */
export interface SpeltNumber {
  $number: string;
}

/** A secret inside a free map. It names a variable of `Case.secrets`. */
export interface SecretValue {
  $secret: string;
}

/** Free-form data that a config hands to an engine or a frontend. */
export type ConfigValue = null | boolean | number | string | SpeltNumber | SecretValue | ConfigValue[] | ConfigMap;

export interface ConfigMap {
  [key: string]: ConfigValue;
}

export function isSpeltNumber(value: unknown): value is SpeltNumber {
  return typeof (value as Partial<SpeltNumber> | null | undefined)?.$number === "string";
}

export function isSecretValue(value: unknown): value is SecretValue {
  return typeof (value as Partial<SecretValue> | null | undefined)?.$secret === "string";
}

export function isConfigMap(value: unknown): value is ConfigMap {
  return (
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    !isSpeltNumber(value) &&
    !isSecretValue(value)
  );
}
