import { anything, count, type Field, flag, line, list, prose, section } from "../fields.ts";

const ADDRESS: Field = {
  minLength: 0,
  pattern: "^(https?://[^\\s/@?#]+(/[^\\s?#]*)?)?$",
  expected: "an http:// or https:// address, without a password or query",
};

const credential = (what: string, fallback: string) =>
  line(`${what}, or \`$NAME\` for a variable that holds it. If absent, ${fallback}.`, { minLength: 0 });

const status = section("Collectors that are told of each job, in srtctl's protocol.", {
  endpoint: line("A collector's address.", ADDRESS),
  endpoints: list(line("", ADDRESS), "More collectors. Each hears everything."),
  token_env: line("The variable that holds a bearer token for them.", { default: "SRTCTL_STATUS_TOKEN" }),
  "logging-stream-interval": anything("How often srtctl sends logs.", { noEffect: "collectors are sent no logs" }),
});

const s3 = section(
  "Where reports and job folders are uploaded, and the history is kept.",
  {
    prefix: line("The start of every key.", { minLength: 0, default: "srtslurm" }),
    region: line("The bucket's region. If absent, `AWS_REGION`, and then us-east-1.", { minLength: 0 }),
    endpoint_url: line("The address of a service other than AWS. If absent, `AWS_ENDPOINT_URL`.", ADDRESS),
    access_key_id: credential("The access key's ID", "AWS's usual credential chain"),
    secret_access_key: credential("The secret key", "AWS's usual credential chain"),
    exclude: list(line(""), "Files of a job's folder to leave out. `*` also matches `/`."),
    archive: anything("Files that srtctl packs together.", { noEffect: "every file is uploaded by itself" }),
  },
  { required: { bucket: line("The bucket.", { pattern: "^[\\w.-]+$", expected: "a bucket's name, without s3://" }) } },
);

const aiAnalysis = section("A language model's reading of each failed job. It never changes a verdict.", {
  enabled: flag("Send failed jobs' log excerpts to the endpoint of the `ai_url` setting.", { default: false }),
  openrouter_api_key: credential("The endpoint's key", "`OPENROUTER_API_KEY`"),
  gh_token: credential("A GitHub token for reading pull requests", "`GH_TOKEN`, or none"),
  repos_to_search: list(
    line("", { pattern: "^[\\w-]+/[\\w-][\\w.-]*$", expected: "OWNER/NAME" }),
    "GitHub repositories whose recently merged pull requests the model is shown.",
    { default: ["sgl-project/sglang", "ai-dynamo/dynamo"] },
  ),
  pr_search_days: count("How many days count as recent.", { default: 14 }),
  prompt: prose("Instructions in place of the built-in ones. It may use `{log_dir}`, `{repos}` and `{pr_days}`."),
});

export const reporting = section(
  "Status reports, uploads and failure analysis. A config's `status` or `s3` replaces the site's; its `ai_analysis` merges over it.",
  { status, s3, ai_analysis: aiAnalysis },
);
