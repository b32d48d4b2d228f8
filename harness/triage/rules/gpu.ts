import { type Rule, rulesOf } from "../rule.ts";

/** What CUDA, the driver and the engines print about a GPU. */
export const GPU_RULES: Rule[] = [
  // None is fatal: autotuners and profiling runs catch these and go on.
  ...rulesOf(
    "gpu_oom",
    "cause",
    String.raw`
      (CUDA|HIP|NPU|XPU) out of memory
      (torch|cuda)\.OutOfMemoryError
      (CUDA|Cuda|cuda|HIP).*( error| Error|failure|failed).*out of memory
      Triton Error \[CUDA\]: out of memory
      CUDA_ERROR_OUT_OF_MEMORY
      cudaErrorMemoryAllocation
      CU(BLAS|DNN|SOLVER)_STATUS_ALLOC_FAILED
      Failed to CUDA (calloc|malloc)
      is less than desired GPU memory utilization
      No available memory for the cache blocks
      larger than the (available KV cache memory|maximum number of tokens that can be stored in KV cache)
      Not enough memory\. Please try to increase --mem-fraction-static
      leave no GPU memory for the KV cache
      The memory capacity is unbalanced
      (Prefill|Decode) out of memory
      Out of memory\. Try to lower your batch size
      Executor creation failed due to insufficient GPU memory
      Error Code [0-9]+: OutOfMemory
      Requested amount of GPU memory .* could not be allocated
      RESOURCE_EXHAUSTED: Out of memory
    `,
  ),
  // These errors stick to the CUDA context: no later call in that process succeeds.
  ...rulesOf(
    "gpu_fault",
    "cause",
    String.raw`
      FATAL (CUDA error|Triton Error \[CUDA\]): an illegal (memory access|instruction) was encountered
      FATAL CUDA error: (uncorrectable|unspecified launch failure|device-side assert triggered|misaligned address)
      illegal (memory access|instruction) was encountered
      unspecified launch failure
      device-side assert triggered
      (CUDA|Cuda|cuda).*(misaligned address|the launch timed out|hardware stack error)
      [Uu]ncorrectable (ECC|NVLink) error
      CUDA_ERROR_(ILLEGAL_ADDRESS|ILLEGAL_INSTRUCTION|LAUNCH_FAILED|ECC_UNCORRECTABLE|NVLINK_UNCORRECTABLE|SYSTEM_NOT_READY)
      cudaError(IllegalAddress|IllegalInstruction|LaunchFailure|ECCUncorrectable|NvlinkUncorrectable)
      NVRM: Xid
      Xid (\(PCI:[^)]*\): |error )[0-9]+
      has fallen off the bus
      GPU is lost
      GPU requires reset
      Unable to determine the device handle for GPU
      Invalid access of peer GPU memory over nvlink
      Error 802: system not yet initialized
      CUDA-capable device.* busy or unavailable
      Memory access fault by GPU
      HW Exception by GPU
    `,
  ),
  ...rulesOf(
    "gpu_fault",
    "symptom",
    `
      CUDA error: (CUBLAS_STATUS_EXECUTION_FAILED|unknown error)
      Error: CUDA unknown error
      Error: CUDA driver initialization failed
      NVIDIA-SMI has failed because
      Driver/library version mismatch
    `,
  ),
];
