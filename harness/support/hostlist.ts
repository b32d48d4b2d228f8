/** `gpu[01-03,7],head` as single names, with no call to Slurm. */
export function expandHostlist(list: string): string[] {
  if (/^(\(null\)|None assigned|n\/a)?$/.test(list)) return [];
  return (list.match(/(?:\[[^\]]*\]|[^,[])+/g) ?? []).flatMap(expandName);
}

function expandName(name: string): string[] {
  const [, before, ranges, after = ""] = name.match(/^(.*?)\[([^\]]*)\](.*)$/) ?? [];
  if (ranges === undefined) return [name];
  const endings = expandName(after);
  return ranges.split(",").flatMap((range) => {
    const [first = "", last = first] = range.split("-");
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, offset) =>
      String(Number(first) + offset).padStart(first.length, "0"),
    ).flatMap((number) => endings.map((ending) => `${before}${number}${ending}`));
  });
}
