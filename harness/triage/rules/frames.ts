/** An exception that no rule knows takes its class from the last of these frames in its traceback. */
export const FRAMES: Record<string, string> = {
  model_load: String.raw`File ".*(/model_loader/|/weight_utils\.py|/huggingface_hub/|/tokenization_|, in load_weights)`,
  bad_argument: String.raw`File ".*(/server_args\.py|/arg_utils\.py|/llm_args\.py|/argparse\.py|/vllm/config)`,
};
