import { open } from "node:fs/promises";

export async function readRange(path: string, start: number, end: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(Math.max(0, end - start)), position: start });
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
