const CREDENTIAL =
  /(^|_)(SECRETS?|CREDENTIALS?)(_|$)|PASS(WORD|WD|PHRASE)|WEBHOOK(_URL)?$|(^|_)(API|ACCESS|PRIVATE|AUTH|LICENSE)_?KEY(_|$)/;
/** What Slurm, CI runners and Azure call theirs. */
const BY_CUSTOM =
  /(^|_)JWT(_V\d)?$|^(GH|GITHUB|GITLAB)_PAT$|^DOCKER_AUTH_CONFIG$|^AZURE_STORAGE_((ACCOUNT_)?KEY|CONNECTION_STRING)$/;
/** In serving, most tokens are pieces of text: only a name that ends in the word may be a credential. */
const TOKEN = /(^|_)(AUTH|ACCESS|API)?TOKEN(_\d+)?$|^(HF|GH|GITHUB)_TOKEN_/;
const TEXT_TOKEN = /(^|_)(PER|MAX|MIN|NUM|FIRST|NEXT|LAST|EOS|BOS|PAD|STOP|DISABLE|ENABLE)_/;
/** Says where a credential is kept. */
const POINTER = /_(PATH|FILE|DIR|ENV)$/;
const URL_WITH_PASSWORD = /^[\w+]+:\/\/[^\s/:@]+:[^\s/@]+@\S+$/;

/** Whether a variable or key with this name holds a credential: `HF_TOKEN` does, `MAX_TOKENS_PER_RANK` does not. */
export function isSecretName(name: string): boolean {
  const upper = name.toUpperCase().replaceAll("-", "_");
  if (POINTER.test(upper)) return false;
  return CREDENTIAL.test(upper) || BY_CUSTOM.test(upper) || (TOKEN.test(upper) && !TEXT_TOKEN.test(upper));
}

/** A switch such as `SKIP_PASSWORD_CHECK: 1` hides nothing; a URL with a password in it does, whatever its name. */
export function isSecret(name: string, value: string): boolean {
  if (URL_WITH_PASSWORD.test(value)) return true;
  // What a stored config leaves in place of such a URL.
  if (value === `$${name}`) return true;
  return isSecretName(name) && !/^(|0|1|true|false|yes|no|on|off)$/i.test(value);
}

/** For a program's options, where a name such as `mask-token` is far more likely to mean text. */
export function isSecretOption(name: string, value: string): boolean {
  const mayBeText = /token$/i.test(name) && !/(^|[-_])(hf|gh|hub|api|auth|access|bearer)[-_]?token$/i.test(name);
  // TensorRT-LLM's `internal_request_auth_key` is good only inside the job, and must be in its files.
  return !mayBeText && !/^internal[-_]/i.test(name) && isSecretName(name) && isSecret(name, value);
}

/** Whether text that someone wrote may have a credential in it, and so must not be quoted back. */
export function mentionsSecret(text: string): boolean {
  return isSecret("", text) || (text.match(/[\w-]+/g) ?? []).some(isSecretName);
}
