import { patternsIn } from "../rule.ts";

// Some errors are caught by one program and are the end of another, so what the log says next decides.
// AFTERMATH and RECOVERY are run by awk, which may not know {n,m}.

/** Errors of these classes leave a server unable to serve, unless it handles them. Others may concern one request. */
export const GRAVE_CLASSES = ["gpu_oom", "host_oom", "gpu_fault", "collective", "model_load"];

export const CRASHES = ["Fatal Python error:", "Segmentation fault"];

/** A grave line must be raised as an error, and not remarked in passing. */
export const RAISED = String.raw`Error|ERROR|Exception|\[E\]|FATAL|Fatal|what\(\):|Segmentation fault`;
export const REMARKED = String.raw`WARN|INFO|DEBUG|\[[WI][]0-9]`;

/** What a hung server still prints: the rest of its traceback, advice, and answers to health checks. */
export const AFTERMATH: string[] = patternsIn(String.raw`
  ^$|^[^!-~]|(\]:?|\)|^[0-9]+:)( *$|   )
  [A-Za-z](Error|Exception)([:( ]|$)|(^| )([Ee]rror|Exception):|ERROR|\[E\]|FATAL|CRITICAL
  Traceback \(most recent|the above exception|The above exception|Exception (in thread|raised from|ignored in)
  (^| )Process [^ ]+:$|frame #[0-9]|terminate called|[Tt]hread 0x|Extension modules:|Last error:
  CUDA kernel errors might be|For debugging consider|TORCH_USE_CUDA_DSA|Search for .cudaError
  Possible solutions|(^| )[1-9]\. (set|disable) |Open an issue on GitHub
  destroy_process_group|resource_tracker|(^| )(srun|slurmstepd[^ ]*):
  GET /|HTTP/[0-9.]+" 5[0-9][0-9]|Health check failed|[Ww]aiting for|[Ss]till waiting|[Ss]hutting down
`);

/** Said just before a traceback, or after it, this shows that the error was caught. */
export const RECOVERY: string[] = patternsIn(String.raw`
  [Rr]etrying|[Ww]ill (retry|be retried)|[Ff]alling back|[Ff]all ?back to|[Aa]uto[Tt]un(er\]|ing)
  (WARN|INFO|DEBUG|\[[WI]\]).*([Ff]ailed|[Cc]aught|[Ss]kipping|[Ii]gnor(ed|ing)|[Cc]ontinuing|[Rr]ecovered)
`);
