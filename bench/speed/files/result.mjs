// A result as sa-bench's json.dump writes it: one line, with every request's latencies and text before the summary.
import { appendFileSync } from "node:fs";
import { randomSource } from "../../detection/noise.mjs";

const OUTPUT_LENGTH = 1024;
/** So many requests are made up, and then repeated. */
const BATCH = 200;
const WORDS =
  String.raw`the of answer is therefore we need to check \"quoted\" {x} [1, 2], \\frac{a}{b} \n\n \u4e2d\u6587 caf\u00e9 NaN key: value`.split(
    " ",
  );

/** Gives two of the figures in it. */
export function writeResult(file, bytes) {
  const random = randomSource(1).uniform;
  const each = (count, make) => Array.from({ length: count }, make);
  const word = () => WORDS[Math.floor(random() * WORDS.length)];
  const columns = Object.entries({
    input_lens: () => 820 + Math.floor(random() * 205),
    output_lens: () => OUTPUT_LENGTH,
    ttfts: (_, index) => (index === 7 ? "NaN" : random()),
    itls: () => `[${each(OUTPUT_LENGTH - 1, () => 0.015 + random() / 100).join(", ")}]`,
    generated_texts: () => `"${each(OUTPUT_LENGTH, word).join(" ")}"`,
    errors: () => '""',
  }).map(([name, make]) => [name, each(BATCH, make).join(", ")]);
  const batches = Math.ceil(bytes / columns.reduce((sum, [, text]) => sum + text.length, 0));
  const completed = batches * BATCH;

  appendFileSync(
    file,
    `{"date": "20260801-020000", "backend": "dynamo", "model_id": "model", "num_prompts": ${completed}, ` +
      `"request_rate": Infinity, "max_concurrency": 4096, "duration": 200.5, "completed": ${completed}, ` +
      `"total_output_tokens": ${completed * OUTPUT_LENGTH}, "request_goodput:": null, "output_throughput": 182000.25`,
  );
  for (const [name, text] of columns) {
    for (let batch = 0; batch < batches; batch++) appendFileSync(file, (batch === 0 ? `, "${name}": [` : ", ") + text);
    appendFileSync(file, "]");
  }
  appendFileSync(file, ', "median_ttft_ms": 498.5, "std_ttft_ms": NaN, "p99_ttft_ms": 990.25, "median_tpot_ms": 20.0}');
  return { completed, p99TtftMs: 990.25 };
}
