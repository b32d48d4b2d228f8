import type { Problem } from "../model/problem.ts";
import { formatPath, originAt, type Path, type Tree } from "./tree.ts";

type Locate = (key: string) => Omit<Problem, "message">;

/** Where a key stands. One that was set by a flag has no line. */
export function placeAt(tree: Tree, path: Path): Omit<Problem, "message"> {
  const origin = originAt(tree, path);
  return Object.assign({}, "flag" in origin ? { file: origin.file } : origin, { key: formatPath(path) });
}

/** The problems of one variant. Keys are given in the newest spelling, and reported in the user's. */
export class Findings {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly locate: Locate;
  readonly #refused: string[];

  /** Starts from what `check` found. Nothing more is said of a key that it refused, or of what that holds. */
  constructor(locate: Locate, checked: { errors: Problem[]; warnings: Problem[]; refused: string[] }) {
    this.locate = locate;
    this.#refused = checked.refused;
    this.errors.push(...checked.errors);
    this.warnings.push(...checked.warnings);
  }

  error(key: string, message: string): void {
    if (!this.wasRefused(key)) this.errors.push(this.#problem(key, message));
  }

  warn(key: string, message: string): void {
    if (!this.wasRefused(key)) this.warnings.push(this.#problem(key, message));
  }

  wasRefused(key: string): boolean {
    if (this.#refused.length === 0) return false;
    const spelt = `${this.locate(key).key}.`.replaceAll("[", ".[");
    return this.#refused.some((each) => spelt.startsWith(`${each}.`.replaceAll("[", ".[")));
  }

  #problem(key: string, message: string): Problem {
    const place = this.locate(key);
    return { ...place, message: place.line === undefined ? `${message} (from --set)` : message };
  }
}
