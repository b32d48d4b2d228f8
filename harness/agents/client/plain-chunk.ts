const STRING = String.raw`"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*)*"`;
const SCALAR = String.raw`(?:${STRING}|null|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false)`;
const MEMBER = String.raw`"\w+": ?${SCALAR}`;
const SAYS_NOTHING = String.raw`(?!"error"|"choices"|"object": ?"(?:error|[^"]*\\)|"usage":(?! ?null))${MEMBER}`;
const CHOICES = String.raw`"choices": ?\[\{${MEMBER}(?:, ?${MEMBER})*\}\]`;
const PLAIN_CHUNK = new RegExp(
  String.raw`data: \{(?:${SAYS_NOTHING}, ?)*${CHOICES}(?:, ?${SAYS_NOTHING})*\}(?:\r?\n){1,2}`,
  "y",
);

/**
 * Where the line at `from` ends if it is valid JSON with one flat choice, no usage and no error, or else -1.
 * Nearly every event is one, and this tells so without building its objects.
 */
export function endOfPlainChunk(text: string, from: number): number {
  PLAIN_CHUNK.lastIndex = from;
  return PLAIN_CHUNK.test(text) ? PLAIN_CHUNK.lastIndex : -1;
}
