import { expect, test } from "vitest";
import { isSecret } from "../../harness/support/secrets.ts";
import { caseOf, load, SGLANG, SIMULATOR } from "../dialects/load.ts";

test("tells credentials from settings", () => {
  const secret = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "NGC_API_KEY", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"];
  const plain = ["MAX_TOKENS_PER_RANK", "TOKENIZERS_PARALLELISM", "BYTES_PER_TOKEN", "HF_TOKEN_PATH", "CACHE_KEY"];
  expect([...secret, ...plain].filter((name) => isSecret(name, "abc"))).toEqual(secret);
  expect(isSecret("SKIP_PASSWORD_CHECK", "1")).toBe(false);
});

const WITH_SECRETS = `${SGLANG}
environment: {HF_TOKEN: hunter1, MAX_TOKENS_PER_RANK: 8, PROXY: "http://me:hunter3@proxy.example"}
frontend: {env: {HF_TOKEN: hunter2}, args: {api-key: hunter4, mask-token: "<m>"}}
services: [{name: s, command: [x], env: {HF_TOKEN: hunter1}}]
reporting: {s3: {bucket: b, secret_access_key: hunter5}, ai_analysis: {gh_token: hunter6}}
lock: {note: hunter7}`;

test("secrets become references, and are nowhere but in Case.secrets", () => {
  const { secrets, ...rest } = caseOf(WITH_SECRETS);
  const { env, frontend, services } = rest.job;
  const behind = (value) => secrets[value.name ?? value.$secret];
  expect([env.HF_TOKEN, frontend.env.HF_TOKEN, services[0].env.HF_TOKEN, frontend.args["api-key"]].map(behind)).toEqual(
    ["hunter1", "hunter2", "hunter1", "hunter4"],
  );
  expect([env.MAX_TOKENS_PER_RANK, frontend.args["mask-token"]]).toEqual(["8", "<m>"]);
  expect(rest.source.resolved).toContain('HF_TOKEN: "$HF_TOKEN"');
  expect(JSON.stringify(rest)).not.toContain("hunter");
});

test("a stored config takes its secrets from the environment, and keeps its series", () => {
  const first = caseOf(WITH_SECRETS);
  const again = caseOf(first.source.resolved);
  expect(again.secrets).toEqual({});
  expect(again.job.env).toMatchObject({ HF_TOKEN: { ref: "secret", name: "HF_TOKEN" }, PROXY: { name: "PROXY" } });
  expect(again.seriesKey).toEqual(first.seriesKey);
});

test.each([
  ["environment: HF_TOKEN=hunter2", []],
  ["environment: {HF_TOKEN=hunter2}", []],
  ["environment: {HF_TOKEN: *hunter2}", []],
  ["environment: {HF_TOKEN: !e!hunter2 x}", []],
  ["", ["enviroment.HF_TOKEN=hunter2"]],
  ["", ["HF_TOKEN:hunter2"]],
])("the error for %s %s does not quote the secret", (text, set) => {
  const [loaded] = load(SIMULATOR + text, { set });
  expect(loaded.errors).not.toEqual([]);
  expect(JSON.stringify(loaded)).not.toContain("hunter2");
});

test("a stored config keeps what only names a Secret or a path", () => {
  const first = caseOf(`${SGLANG}container_mounts: {/etc/passwd: /etc/passwd}
kubernetes: {env_secret: {HF_TOKEN: "hub:token"}, image_pull_secrets: [registry], mount_types: {/etc/passwd: File}}`);
  const again = caseOf(first.source.resolved);
  expect([again.pods, again.job.mounts]).toEqual([first.pods, first.job.mounts]);
});
