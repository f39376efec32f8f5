/* The errors that the simulation gives: the driver's name, the runtime's, and a description.
 * Both use the same numbers. */
#ifndef CMT_SIM_ERRORS_H
#define CMT_SIM_ERRORS_H

#define CMT_SIM_ERRORS(X)                                                                          \
    X(CUDA_SUCCESS, cudaSuccess, "no error")                                                       \
    X(CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidValue, "invalid argument")                         \
    X(CUDA_ERROR_OUT_OF_MEMORY, cudaErrorMemoryAllocation, "out of memory")                        \
    X(CUDA_ERROR_NOT_INITIALIZED, cudaErrorInitializationError, "initialization error")            \
    X(CUDA_ERROR_DEINITIALIZED, cudaErrorCudartUnloading, "driver shutting down")                  \
    X(CUDA_ERROR_NO_DEVICE, cudaErrorNoDevice, "no CUDA-capable device is detected")               \
    X(CUDA_ERROR_INVALID_DEVICE, cudaErrorInvalidDevice, "invalid device ordinal")                 \
    X(CUDA_ERROR_INVALID_IMAGE, cudaErrorInvalidKernelImage, "invalid kernel image")               \
    X(CUDA_ERROR_INVALID_CONTEXT, cudaErrorDeviceUninitialized, "invalid device context")          \
    X(CUDA_ERROR_UNSUPPORTED_LIMIT, cudaErrorUnsupportedLimit, "unsupported limit")                \
    X(CUDA_ERROR_FILE_NOT_FOUND, cudaErrorFileNotFound, "file not found")                          \
    X(CUDA_ERROR_OPERATING_SYSTEM, cudaErrorOperatingSystem, "system call failed")                 \
    X(CUDA_ERROR_INVALID_HANDLE, cudaErrorInvalidResourceHandle, "invalid resource handle")        \
    X(CUDA_ERROR_ILLEGAL_STATE, cudaErrorIllegalState, "illegal state")                            \
    X(CUDA_ERROR_NOT_FOUND, cudaErrorSymbolNotFound, "named symbol not found")                     \
    X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, cudaErrorPeerAccessAlreadyEnabled,                   \
      "peer access is already enabled")                                                            \
    X(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cudaErrorPeerAccessNotEnabled,                           \
      "peer access is not enabled")                                                                \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, cudaErrorContextIsDestroyed, "context is destroyed")        \
    X(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cudaErrorHostMemoryAlreadyRegistered,             \
      "host memory is already registered")                                                         \
    X(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, cudaErrorHostMemoryNotRegistered,                     \
      "host memory is not registered")                                                             \
    X(CUDA_ERROR_NOT_SUPPORTED, cudaErrorNotSupported, "operation not supported")                  \
    X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, cudaErrorStreamCaptureUnsupported,                    \
      "not permitted during a capture")                                                            \
    X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, cudaErrorStreamCaptureInvalidated,                    \
      "an earlier error ruined the capture")                                                       \
    X(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, cudaErrorStreamCaptureWrongThread,                   \
      "another thread began the capture")

#endif
