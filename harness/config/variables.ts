/** Fills in `$NAME`, `${NAME}` and a leading `~`. A variable that is not set stays as written. */
export function expandVariables(path: string, env: NodeJS.ProcessEnv, onUnset?: (name: string) => void): string {
  return path.replace(/^~(?=\/|$)|\$(\w+)|\$\{(\w+)\}/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? "HOME";
    if (typeof env[name] === "string") return env[name];
    onUnset?.(name);
    return whole;
  });
}
