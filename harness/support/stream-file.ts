import { type FileHandle, open, stat } from "node:fs/promises";
import { codeOf, InputError, messageOf } from "./errors.ts";

const CHUNK_BYTES = 256 * 1024;
/** How much of each end of an endless line is kept. */
const LINE_END_BYTES = 128 * 1024;
const [LF, CR] = [10, 13];

/** A file of any size as UTF-8 without a BOM, also if it was saved as UTF-16. A chunk is valid until the next is read. */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
  let file: FileHandle | undefined;
  try {
    const stats = await stat(path);
    if (stats.isDirectory()) throw new InputError(`${path} is a folder, not a file`);
    // Opening a pipe can block for ever.
    if (!stats.isFile()) throw new InputError(`${path} is not a plain file`);
    file = await open(path);
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let wide: InstanceType<typeof TextDecoder> | undefined;
    for (let first = true; ; first = false) {
      const chunk = buffer.subarray(0, (await file.read(buffer, 0, CHUNK_BYTES)).bytesRead);
      if (chunk.length === 0) return;
      if (first) wide = utf16DecoderFor(chunk);
      if (wide) yield Buffer.from(wide.decode(chunk, { stream: true }));
      else yield first && chunk.toString("hex", 0, 3) === "efbbbf" ? chunk.subarray(3) : chunk;
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(codeOf(error) === "ENOENT" ? `${path} does not exist` : `${path}: ${messageOf(error)}`);
  } finally {
    await file?.close();
  }
}

/** Blocks of whole lines, each ending in LF or CR. A very long line loses its middle. */
export async function* readLineBlocks(path: string): AsyncGenerator<Buffer> {
  let rest = Buffer.alloc(0);
  for await (const chunk of readChunks(path)) {
    // A CR at the very end may be half of a CRLF.
    const end = Math.max(chunk.lastIndexOf(LF), chunk.subarray(0, -1).lastIndexOf(CR)) + 1;
    if (end > 0) yield Buffer.concat([rest, chunk.subarray(0, end)]);
    rest = Buffer.concat(end > 0 ? [chunk.subarray(end)] : [rest, chunk]);
    if (rest.length > 2 * LINE_END_BYTES) {
      rest = Buffer.concat([rest.subarray(0, LINE_END_BYTES), Buffer.from(" "), rest.subarray(-LINE_END_BYTES)]);
    }
  }
  if (rest.length > 0) yield Buffer.concat([rest, Buffer.of(LF)]);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes start with ESC
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)/g;

export function withoutColour(text: string): string {
  return text.replace(ESCAPES, "");
}

function utf16DecoderFor(head: Buffer): InstanceType<typeof TextDecoder> | undefined {
  const start = head.toString("latin1", 0, 8);
  if (/^(\xff\xfe|([^\0]\0){4})/.test(start)) return new TextDecoder("utf-16le");
  if (/^(\xfe\xff|(\0[^\0]){4})/.test(start)) return new TextDecoder("utf-16be");
  return undefined;
}
