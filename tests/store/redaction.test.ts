import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor, redact, secretValues, shortened } from "../../harness/support/redact.ts";

function streamed(chunks, secrets) {
  const redactor = new Redactor(secrets);
  return Buffer.concat([...chunks.map((chunk) => redactor.push(Buffer.from(chunk))), redactor.end()]).toString();
}

test("a stream is hidden alike wherever it is cut, also inside a character or between overlapping secrets", () => {
  const secrets = ["abcabc", "abcabcé+", "cé+(x)yz"];
  const pieces = fc.array(fc.constantFrom(...secrets, "abc", "a", "é", "+(x)", "\n"), { maxLength: 12 });
  const property = fc.property(pieces, fc.array(fc.nat(60)), (parts, cuts) => {
    const bytes = Buffer.from(parts.join(""));
    const ends = [0, ...cuts.sort((a, b) => a - b)];
    const hidden = streamed(
      ends.map((start, index) => bytes.subarray(start, ends[index + 1])),
      secrets,
    );
    expect(hidden).toBe(parts.join("").replace(/abcabcé\+|cé\+\(x\)yz|abcabc/g, "[secret]"));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("only what may begin a secret is held back", () => {
  const redactor = new Redactor(["hunter2"]);
  expect(["ready\n", "key: hun", "gry\n"].map((text) => redactor.push(Buffer.from(text)).toString())).toEqual([
    "ready\n",
    "key: ",
    "hungry\n",
  ]);
});

test.each([
  ['pa"ss/wörd', '{"key": "pa\\"ss/wörd"} ?key=pa%22ss%2Fw%C3%B6rd', '{"key": "[secret]"} ?key=[secret]'],
  ["https://me:hunter2@proxy.example", "password hunter2 refused", "password [secret] refused"],
  ["first-line\nsecond-line", "0: first-line\n0: second-line", "0: [secret]\n0: [secret]"],
  ["short", "a short line", "a short line"],
])("%j is hidden as programs print it", (secret, text, hidden) => {
  expect([redact(text, [secret]), streamed([text], [secret])]).toEqual([hidden, hidden]);
});

test("what is left of a secret at a quotation's ends is hidden", () => {
  expect(redact("…456789abcdef and 0123456789…", ["0123456789abcdef"])).toBe("…[secret] and [secret]…");
});

test("a secret that a shortened quotation splits is hidden", () => {
  expect(redact(shortened("key=0123456789abcdef", 14), ["0123456789abcdef"])).toBe("key=[secret]…");
});

test("the credentials that Slurm and CI runners set are secrets, whatever they are called", () => {
  const env = { SLURM_JWT: "a", CI_JOB_JWT_V2: "b", GITHUB_PAT: "c", DOCKER_AUTH_CONFIG: "d", AZURE_STORAGE_KEY: "e" };
  expect(secretValues({ ...env, NCCL_ALGO_PAT: "f", JWT_ISSUER: "g" })).toEqual(Object.values(env));
});
