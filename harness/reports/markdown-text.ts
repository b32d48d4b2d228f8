// Text from logs and configs, made inert in GitHub's Markdown.

/** For a line, a list item or a table's cell. */
export function plain(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]<>&|~$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=\/\/)|(?<=www)\./gi, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)|^([-+=])/, (_, number = "", mark, sign) => `${number}\\${mark ?? sign}`)
    .replaceAll("@", "@\u200b");
}

/** A fenced block that nothing in it can close. */
export function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/[^\P{Cc}\n\t]/gu, " ")}\n${fence}`;
}

export function link(label: string, url: string): string {
  const target = webUrl(url)?.replace(/[()|\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return target ? `[${label}](${target})` : `${label}: ${plain(url)}`;
}

/** Only these are ever links. */
export function webUrl(text: string | undefined): string | undefined {
  return text && /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text).href : undefined;
}

function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\s]+/gu, " ").trim();
}
