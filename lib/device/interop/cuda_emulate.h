/* Carrying out the calls of <ferry/cuda_compat.h> on Ferry's own memory and queues, for a program that has no
 * CUDA runtime. */
#ifndef DEVICE_INTEROP_CUDA_EMULATE_H
#define DEVICE_INTEROP_CUDA_EMULATE_H

#include <ferry/cuda_call.h>

/** The values of cudaError_t that Ferry returns or tests. The library is built without CUDA's headers. */
enum {
    CUDA_CODE_SUCCESS = 0,
    CUDA_CODE_INVALID_VALUE = 1,
    CUDA_CODE_MEMORY_ALLOCATION = 2,
    CUDA_CODE_CUDART_UNLOADING = 4,
    CUDA_CODE_NO_DEVICE = 100,
    CUDA_CODE_INVALID_DEVICE = 101,
    CUDA_CODE_NOT_PERMITTED = 800,
    CUDA_CODE_UNKNOWN = 999,
};

/** The cudaError_t for a status of Ferry's. A failure is kept for this thread's next cudaGetLastError. */
int cuda_code_of(ferry_status status);

/** cudaGetLastError: the failure that cuda_code_of has kept, which is then cleared. If there is none, the
 * answer is that of `runtime`, which may be NULL. */
int cuda_take_last_code(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime);

/** cudaGetErrorString, likewise: Ferry's text for a call that a guard has refused, and else that of
 * `runtime`. */
int cuda_error_string(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime);

/** As if there were one working device. Returns a cudaError_t. */
int cuda_emulate(const ferry_cuda_call_ *call);

#endif
