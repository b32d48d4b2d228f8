import { patternsIn } from "../rule.ts";

/** Lines that only sound alarming: notes, caught errors, quoted source, settings and users' prompts. */
export const HARMLESS: string[] = patternsIn(String.raw`
  (NCCL|NVSHMEM) (INFO|TRACE)
  UCX +(DEBUG|TRACE|INFO|DIAG|WARN)
  (User|Future|Deprecation|Runtime|Resource)Warning:
  Ignore import error
  \[[Aa]uto[Tt]uner\]|(WARN|INFO|\[W\]).*[Aa]uto[Tt]un(e|ing)
  [Rr]etrying|[Ww]ill retry|[Ww]ill be retried|[Aa]nd retry(ing)? with
  [Ff]alling back|[Ff]all ?back to|[Ss]kipping tactic
  trying (the )?(port|next|another)
  (If|if|In case) you (encounter|see|hit|get|run into|observe|experience|are seeing|are running)
  (WARN|INFO|\[W\]|\[I\]).*((may|might|can|could) (cause|lead to|result in|run)|[Tt]o (avoid|prevent) [^f])
  expandable_segments: memory mapping failed
  (^| )(raise|except|class) [A-Za-z_.]+(Error|Exception)
  (^| )(if|elif) .*["'] in (str\(|[a-z_]+:)
  File ".*", line [0-9]+(, in [^ ]+)? *$
  (ServerArgs|Namespace|LlmArgs|GenerateReqInput)\(|non-default args:
  Received request [^ ]+: |["' ](prompt|content|generated_text|text)["']?[:=] ?["']
  ^\++ [A-Za-z_]
  (ECC|Xid|XID) [Ee]rrors?( count)? *[:=] *(0|N/A|[Nn]one)|# (HELP|TYPE) DCGM
  (^|[^A-Za-z])([Nn]o|0) (uncorrectable|Xid|XID)
  Exited with exit code (130|143)
`);
