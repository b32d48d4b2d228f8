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
  return decode(bytes).replace(/\r\n?/g, "\n");
}

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) {
    return new TextDecoder("utf-16le").decode(bytes);
  }
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) {
    return new TextDecoder("utf-16be").decode(bytes);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
