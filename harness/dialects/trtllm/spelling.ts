import { placeAt } from "../../config/findings.ts";
import { type Mapping, parsePath } from "../../config/tree.ts";
import type { Problem } from "../../model/problem.ts";

/** The keys that the planner asks about, as this format spells them. The first that fits holds. */
const SPELLINGS: [RegExp, string][] = [
  [/^roles\.(prefill|agg)\.args/, "worker_config.ctx"],
  [/^roles\.decode\.args/, "worker_config.gen"],
  [/^roles\.(prefill|agg)\.gpus$/, "worker_config.ctx.tensor_parallel_size"],
  [/^roles\.decode\.gpus$/, "worker_config.gen.tensor_parallel_size"],
  [/^roles\.\w+\.env.*/, "environment.worker_env_var"],
  [/^roles\.(prefill|agg).*/, "hardware.num_ctx_servers"],
  [/^roles\.decode.*/, "hardware.num_gen_servers"],
  [/^(roles|resources).*/, "hardware"],
  [/^model\.path$/, "environment.model_path"],
  [/^model\.container$/, "environment.container_image"],
  [/^container_mounts$/, "environment.container_mount"],
  [/^engine\.install\.wheel$/, "environment.trtllm_wheel_path"],
  [/^engine\.install\.source$/, "environment.trtllm_repo"],
  [/^sbatch_directives\.segment$/, "slurm.set_segment"],
  [/^sbatch_directives.*/, "slurm.extra_args"],
  [/^frontend\.env/, "environment.server_env_var"],
  [/^frontend(\.server_config_extra)?/, "server_config_extra"],
  [/^profiling\.(prefill|aggregated).*/, "profiling.ctx_profile_range"],
  [/^profiling\.decode.*/, "profiling.gen_profile_range"],
  [/^benchmark\.type$/, "benchmark.enable_benchmark"],
  [/^benchmark\.dataset_path$/, "benchmark.dataset_file"],
  [/^benchmark\.patterns.*/, "metadata.metrics"],
  [/^accuracy\.\d.*/, "accuracy.tasks"],
];

export function locate(tree: Mapping, key: string): Omit<Problem, "message"> {
  const [pattern, spelling] = SPELLINGS.find(([each]) => each.test(key)) ?? [/^/, ""];
  const spelt = key.replace(pattern, spelling);
  return placeAt(tree, parsePath(spelt) ?? [spelt]);
}
