import { request, withoutEndSlash } from "../../support/http.ts";

const PAGE_SIZE = 100;
const MOST_PAGES = 3;
const MOST_LISTED = 150;
const LONGEST_TITLE = 120;

interface PullRequest {
  number: number;
  title: string;
  merged_at: string | null;
  updated_at: string;
}

export interface GitHub {
  url: string;
  token?: string;
  signal: AbortSignal;
}

/** A line for each pull request that was merged since then, newest first. */
export async function mergedSince(repo: string, since: Date, { url, token, signal }: GitHub): Promise<string[]> {
  const isRecent = (time: string | null | undefined): boolean => Date.parse(time ?? "") >= since.getTime();
  const query = `state=closed&sort=updated&direction=desc&per_page=${PAGE_SIZE}`;
  const merged: PullRequest[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const address = `${withoutEndSlash(url)}/repos/${repo}/pulls?${query}&page=${page}`;
    const pulls: PullRequest[] = JSON.parse(await request(address, { token, signal, timeoutSeconds: 20 }));
    merged.push(...pulls.filter((pull) => isRecent(pull.merged_at)));
    if (pulls.length < PAGE_SIZE || !isRecent(pulls.at(-1)?.updated_at)) break;
  }
  return merged
    .sort((a, b) => String(b.merged_at).localeCompare(String(a.merged_at)))
    .slice(0, MOST_LISTED)
    .map((pull) => `${repo}#${pull.number} (${pull.merged_at?.slice(0, 10)}): ${pull.title.slice(0, LONGEST_TITLE)}`);
}
