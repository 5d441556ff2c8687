/* What <ferry/cuda_compat.h> and the library share: a call of the CUDA runtime as plain data. Programs
 * include that header, not this one. */
#ifndef FERRY_CUDA_CALL_H
#define FERRY_CUDA_CALL_H

#include <ferry/status.h>

typedef enum {
    FERRY_CUDA_MALLOC_,
    FERRY_CUDA_HOST_ALLOC_,
    FERRY_CUDA_FREE_,
    FERRY_CUDA_FREE_HOST_,
    FERRY_CUDA_MEMCPY_,
    FERRY_CUDA_MEMCPY_ASYNC_,
    FERRY_CUDA_MEMSET_,
    FERRY_CUDA_MEMSET_ASYNC_,
    FERRY_CUDA_DEVICE_SYNCHRONIZE_,
    FERRY_CUDA_DEVICE_RESET_,
    FERRY_CUDA_STREAM_SYNCHRONIZE_,
    FERRY_CUDA_STREAM_CREATE_,
    FERRY_CUDA_STREAM_DESTROY_,
    FERRY_CUDA_GET_DEVICE_COUNT_,
    FERRY_CUDA_SET_DEVICE_,
    FERRY_CUDA_GET_LAST_ERROR_,
    FERRY_CUDA_GET_ERROR_STRING_,
    /* These two only inform the library, and make no call. */
    FERRY_CUDA_GRAPH_LAUNCHED_,
    FERRY_CUDA_FILE_LOADED_, /* a file that nvcc compiled with the header */
} ferry_cuda_function_;

typedef struct {
    ferry_cuda_function_ function;
    ferry_site site;
    void *to; /* what is written or freed: a copy's destination, or the place for a result */
    const void *from;
    size_t bytes;
    int value;       /* a copy's kind, a memset's byte, flags, a device or an error code */
    bool per_thread; /* a NULL `stream` is the thread's default stream, not the legacy one */
    struct CUstream_st *stream;
} ferry_cuda_call_;

/** Makes a call in one copy of the CUDA runtime, and returns its cudaError_t. */
typedef int ferry_cuda_runtime_(const ferry_cuda_call_ *call);

/** On a GPU, account for the call and make it in `runtime`, or with NULL in Ferry's own copy of the runtime.
 *  On the other backends, carry it out on Ferry's memory and queues, or end the program if `runtime` is
 *  NVIDIA's. Returns a cudaError_t. */
FERRY_API int ferry_cuda_run_(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime);

#ifdef CUDART_VERSION

static inline cudaError_t ferry_cudart_result_(const ferry_cuda_call_ *call)
{
    switch (call->function) {
    case FERRY_CUDA_MALLOC_: return cudaMalloc((void **)call->to, call->bytes);
    case FERRY_CUDA_HOST_ALLOC_: return cudaHostAlloc((void **)call->to, call->bytes, (unsigned)call->value);
    case FERRY_CUDA_FREE_: return cudaFree(call->to);
    case FERRY_CUDA_FREE_HOST_: return cudaFreeHost(call->to);
    case FERRY_CUDA_MEMCPY_:
        return cudaMemcpy(call->to, call->from, call->bytes, (enum cudaMemcpyKind)call->value);
    case FERRY_CUDA_MEMCPY_ASYNC_:
        return cudaMemcpyAsync(call->to, call->from, call->bytes, (enum cudaMemcpyKind)call->value,
                               call->stream);
    case FERRY_CUDA_MEMSET_: return cudaMemset(call->to, call->value, call->bytes);
    case FERRY_CUDA_MEMSET_ASYNC_: return cudaMemsetAsync(call->to, call->value, call->bytes, call->stream);
    case FERRY_CUDA_DEVICE_SYNCHRONIZE_: return cudaDeviceSynchronize();
    case FERRY_CUDA_DEVICE_RESET_: return cudaDeviceReset();
    case FERRY_CUDA_STREAM_SYNCHRONIZE_: return cudaStreamSynchronize(call->stream);
    case FERRY_CUDA_STREAM_CREATE_:
        return cudaStreamCreateWithFlags((cudaStream_t *)call->to, (unsigned)call->value);
    case FERRY_CUDA_STREAM_DESTROY_: return cudaStreamDestroy(call->stream);
    case FERRY_CUDA_GET_DEVICE_COUNT_: return cudaGetDeviceCount((int *)call->to);
    case FERRY_CUDA_SET_DEVICE_: return cudaSetDevice(call->value);
    case FERRY_CUDA_GET_LAST_ERROR_: return cudaGetLastError();
    case FERRY_CUDA_GET_ERROR_STRING_:
        *(const char **)call->to = cudaGetErrorString((cudaError_t)call->value);
        break;
    case FERRY_CUDA_GRAPH_LAUNCHED_:
    case FERRY_CUDA_FILE_LOADED_: break;
    }
    return cudaSuccess;
}

/** The ferry_cuda_runtime_ of the runtime that this file is linked with. */
static inline int ferry_cudart_call_(const ferry_cuda_call_ *call)
{
    return (int)ferry_cudart_result_(call);
}

#endif

#endif
