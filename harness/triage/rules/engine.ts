import { type Rule, rulesOf } from "../rule.ts";

/** What SGLang, vLLM, TensorRT-LLM, Dynamo and the libraries under them print. */
export const ENGINE_RULES: Rule[] = [
  ...rulesOf(
    "model_load",
    "cause",
    String.raw`
      SafetensorError
      Error while deserializing header
      PytorchStreamReader failed
      UnpicklingError
      (RepositoryNotFound|GatedRepo|RevisionNotFound|LocalEntryNotFound|HFValidation)Error
      Repo id must (be in the form|use alphanumeric)
      Cannot access gated repo
      You are trying to access a gated repo
      is not a local folder and is not a valid model identifier
      Incorrect path_or_model_id
      Invalid repository ID or local directory specified
      does not appear to have a file named
      Error no file named .* found in directory
      Can't load (the )?(tokenizer|configuration|config|model|weights) (for|of)
      couldn't connect to 'https://huggingface
      Cannot find any model weights
      Unable to load weights from
      No such file or directory.*(\.safetensors|\.gguf|[/']config\.json|tokenizer[a-z_]*\.(json|model))
      Error.*[Mm]odel (path|directory) .*(does not exist|not found)
      Unrecognized (model in|configuration class)
      Transformers does not recognize this architecture
      Model architectures .* (are not supported|failed to be inspected)
      Unknown architecture for AutoModel
      has no SG[Ll]ang implementation
      Unsupported (model )?architectures?:
      Error.*in loading state_dict
      size mismatch for .*: copying a param
      Following weights were not initialized from checkpoint
      There is no module or parameter named
      KeyError: '(model\.|layers\.|language_model\.).*(weight|bias|scale)
      Attempted to load weight .* into parameter
      Error.*(Failed to load the (tokenizer|model config)|trust_remote_code=True)
      (ERROR|Error).*Failed to (download|fetch) (the )?model
      data did not match any variant of untagged enum ModelWrapper
      error loading model
    `,
  ),
  ...rulesOf(
    "bad_argument",
    "cause",
    String.raw`
      error: unrecognized arguments
      error: (argument [-A-Za-z]|ambiguous option|the following arguments are required)
      error: (unexpected argument|invalid value|unknown option)
      Error: (No such option|Invalid value for|Missing (option|argument)|Got unexpected extra argument|[Uu]nknown (flag|option))
      flag provided but not defined
      validation errors? for [A-Za-z]*(Args|Config|Settings)
      Extra inputs are not permitted \[type=extra_forbidden
      (Args|Config|LLM)\.__init__\(\) got an unexpected keyword argument
      LLM got invalid argument
      (Error|error,).*User-specified (max_model_len|context_length) .* is greater than
      must be divisible by (the )?(tensor.parallel|tp.size|TP size|dp.size|ep.size|number of)
      Error: [0-9]+ is not divisible by [0-9]+
      is not divisible by weight quantization block
      max_num_batched_tokens .* (is smaller than|must be greater than)
      [Ww]orld.size .* is larger than the number of available GPUs
      number of required GPUs exceeds the total number
      CUDA error: invalid device ordinal
      Unknown quantization method
      Quantization method specified in the model config .* does not match
      (Value|Assertion)Error: .*(Invalid|Unknown|Unsupported) [a-zA-Z_ -]*(backend|connector|dtype|mode|parser)( |:|$)
    `,
  ),
  ...rulesOf(
    "bad_argument",
    "error",
    String.raw`
      __init__\(\) got an unexpected keyword argument
      (Value|Assertion|NotImplemented)Error: .* --[a-z]+-[a-z]
      (Value|Assertion)Error: .*[a-z]_[a-z_]+=[^ ]+ (is not (supported|compatible)|must be|cannot be)
      ValueError: .* is only supported on GPUs with
    `,
  ),
  ...rulesOf(
    "unknown",
    "error",
    String.raw`
      (^|[0-9]: |\]:? |\) )([A-Za-z_][A-Za-z0-9_.]*)?Error(: |$)
      (^|[0-9]: |\]:? |\) )([A-Za-z_][A-Za-z0-9_.]*)?Exception(: |$)
      Segmentation fault
      Fatal Python error:
      panicked at
      what\(\):
      : command not found
      execve\(\): .*: (No such file|Permission denied)
      error while loading shared libraries
      : No module named
      \[ERROR\] Assertion failed
    `,
  ),
  // The fatal ones are an engine's own word that it is finished.
  ...rulesOf(
    "unknown",
    "death",
    String.raw`
      FATAL (Scheduler|DataParallelController|DetokenizerManager) hit an exception
      FATAL Received sigquit from a child process
      FATAL EngineCore (failed to start|encountered a fatal error)
      FATAL Engine core initialization failed
      FATAL Worker proc .* died unexpectedly
      FATAL Error: Executor worker returned error
      FATAL \[TRT-LLM\] (\[RANK [0-9]+\] )?\[E\] (Error in event loop|Failed to initialize executor)
      FATAL MPI_ABORT was invoked on rank
      Watchdog timeout \(self\.watchdog_timeout
      EngineDeadError
      Application shutdown with error
      Traceback \(most recent call last\)
      terminate called (after throwing|without an active)
      \(core dumped\)
      line [0-9]+: +[0-9]+ Killed
      srun: error: .*tasks? [0-9,-]+: (Killed|Aborted|Bus error|Exited with exit code)
      srun: error: Unable to (create step|allocate resources)
    `,
  ),
];
