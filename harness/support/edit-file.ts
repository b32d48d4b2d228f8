import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { InputError, writeFailure } from "./errors.ts";
import { encodingOf } from "./text-file.ts";

/** Latin-1 gives back every byte as it was. */
const CODECS = { "utf-8": "utf8", "utf-16le": "utf16le", "utf-16be": "utf16le", "windows-1252": "latin1" } as const;

/**
 * Edits a file that a person wrote, in its own encoding, and returns the way back. It is written in place, which keeps
 * a link a link, and the file's owner and mode.
 */
export function editTextFile(path: string, edit: (text: string) => string): () => void {
  const before = readFileSync(path);
  const encoding = encodingOf(before);
  const ordered = (bytes: Buffer): Buffer => (encoding === "utf-16be" ? Buffer.from(bytes).swap16() : bytes);
  const after = ordered(Buffer.from(edit(ordered(before).toString(CODECS[encoding])), CODECS[encoding]));
  const undo = (): void => overwrite(path, before);
  try {
    overwrite(path, after);
  } catch (error) {
    if (!readFileSync(path).equals(before)) undo();
    throw new InputError(writeFailure(path, error));
  }
  return undo;
}

/** Without emptying it first: on a full disk, the blocks that it gave up might not come back. */
function overwrite(path: string, bytes: Buffer): void {
  writeFileSync(path, bytes, { flag: "r+" });
  truncateSync(path, bytes.length);
}
