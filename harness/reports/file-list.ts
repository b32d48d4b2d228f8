import { encodePath } from "../store/destination.ts";
import { escaped } from "./markup.ts";

export const FILE_LIST = "files.html";

/** A page that links to an uploaded folder's files, since a bucket's address lists none. */
export function fileListOf(title: string, names: string[]): string {
  const shown = [...names].sort((a, b) => Number(a.startsWith(".")) - Number(b.startsWith(".")));
  return [
    '<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark">',
    '<meta name="viewport" content="width=device-width">',
    `<title>${escaped(title)}</title><h1>${escaped(title)}</h1><ul>`,
    ...shown.map((name) => `<li><a href="./${escaped(encodePath(name))}">${escaped(name)}</a>`),
    "</ul>\n",
  ].join("\n");
}
