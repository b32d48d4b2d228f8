import { useEffect, useState } from "preact/hooks";

export function linkTo(key: string): string {
  return `#${new URLSearchParams({ test: key })}`;
}

const linked = (): string | null => new URLSearchParams(location.hash.slice(1)).get("test");

/** The key of the test that the address names. */
export function useLinkedTest(): string | null {
  const [key, setKey] = useState(linked);
  useEffect(() => addEventListener("hashchange", () => setKey(linked())), []);
  return key;
}
