/** Whether an ID, or an entry of a test list, names a file of hand-written tests. Its ID keeps the extension. */
export function isHandWritten(id: string): boolean {
  return /\.disagg\.m?[jt]s$/.test(id);
}
