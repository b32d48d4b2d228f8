import { encodePath } from "../store/destination.ts";

export const FILE_LIST = "files.html";

/** A page that links to an uploaded folder's files, since a bucket's address lists none. */
export function fileListOf(title: string, names: string[]): string {
  const text = (value: string): string => value.replace(/[&<>"']/g, (letter) => `&#${letter.charCodeAt(0)};`);
  const shown = [...names].sort((a, b) => Number(a.startsWith(".")) - Number(b.startsWith(".")));
  return [
    '<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark">',
    '<meta name="viewport" content="width=device-width">',
    `<title>${text(title)}</title><h1>${text(title)}</h1><ul>`,
    ...shown.map((name) => `<li><a href="./${text(encodePath(name))}">${text(name)}</a>`),
    "</ul>\n",
  ].join("\n");
}
