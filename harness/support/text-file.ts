import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { codeOf, InputError, messageOf } from "./errors.ts";

/** A file that a person wrote (config, list, settings), whatever its editor's encoding and line ends. */
export function readTextFile(path: string, maxMib = 1): string {
  let bytes: Buffer;
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new InputError(`${path} is a folder, not a file`);
    if (stats.size > maxMib * 2 ** 20) {
      throw new InputError(`${path} has ${stats.size} bytes, over the limit of ${maxMib} MiB`);
    }
    bytes = readFileSync(path);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(codeOf(error) === "ENOENT" ? `${path} does not exist` : `${path}: ${messageOf(error)}`);
  }
  return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, "\n");
}

export function encodingOf(bytes: Buffer): "utf-16le" | "utf-16be" | "utf-8" | "windows-1252" {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return isUtf8(bytes) ? "utf-8" : "windows-1252";
}
