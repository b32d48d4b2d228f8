import { stringify } from "yaml";

const BASE = {
  metadata: {
    model_name: "tiny",
    precision: "fp4",
    model_dir_name: "Tiny-FP4",
    dataset_file: "prompts/short.json",
    supported_gpus: ["GB200", "GB300"],
  },
  slurm: { partition: "<partition>", account: "<account>", job_time: "00:05:00", extra_args: "--gres=gpu:4" },
  benchmark: {
    mode: "e2e",
    multi_round: 2,
    concurrency_list: "2 4",
    input_length: 64,
    output_length: 8,
    dataset_file: "<dataset_file>",
  },
  hardware: { gpus_per_node: 4, num_ctx_servers: 1, num_gen_servers: 2 },
  environment: {
    container_mount: "<container_mount>",
    container_image: "<container_image>",
    model_path: "<model_path>",
    trtllm_repo: "",
    worker_env_var: "LEVEL=info SHARED=all",
    gen_worker_env_var: "SHARED=gen",
  },
  worker_config: {
    ctx: { tensor_parallel_size: 2, max_seq_len: 128, cuda_graph_config: null },
    gen: { tensor_parallel_size: 2, max_batch_size: 8, max_num_tokens: 16, max_seq_len: 128, print_iter_log: true },
  },
};

export const GSM8K = {
  metadata: { accuracy: { datasets: [{ dataset_name: "gsm8k", expected_value: 0.9454 }] } },
  accuracy: { enable_accuracy_test: true, tasks: { gsm8k: { model: "local-completions" } } },
};

/** A config of TensorRT-LLM's harness, with these changes merged over it. */
export function trtllmConfig(...changes) {
  return stringify(changes.reduce(merge, BASE));
}

function merge(base, over) {
  if (over?.constructor !== Object || base?.constructor !== Object) return over;
  return { ...base, ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(base[key], value)])) };
}

export function iterationLine(iteration, time, { batch = 8, scheduled = batch } = {}) {
  const states = `{'num_ctx_requests': 0, 'num_generation_tokens': ${batch}}`;
  return `[TRT-LLM] [I] iter = ${iteration}, global_rank = 0, rank = 0, num_scheduled_requests = ${scheduled}, prev_device_step_time = ${time}, states = ${states}\n`;
}
