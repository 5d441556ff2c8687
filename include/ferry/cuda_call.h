/* What <ferry/cuda_compat.h> and the library share: a call of the CUDA runtime as plain data. Programs
 * include that header, not this one. Both the enum and the struct are compiled into them, so they grow only
 * at their ends. */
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
    FERRY_CUDA_GRAPH_LAUNCH_,
    FERRY_CUDA_GRAPH_EXEC_DESTROY_,
    /* These two report a call that has already succeeded. */
    FERRY_CUDA_GRAPH_BUILT_, /* `exec` was instantiated or updated from `graph` */
    FERRY_CUDA_NODE_EDITED_, /* `node` of an instantiated graph was changed */
    /* These serve <ferry/cuda_simulated.h>, and on a GPU do nothing. */
    FERRY_CUDA_ENTER_,    /* find the simulator's function whose name is `from` */
    FERRY_CUDA_LEAVE_,    /* that function has returned */
    FERRY_CUDA_VARIABLE_, /* `to` is a device variable of so many `bytes` */
    /* These three fail if the program's call is to be left out. */
    FERRY_CUDA_KERNEL_,
    FERRY_CUDA_HINT_,
    FERRY_CUDA_UNSIMULATED_, /* `from` is its name */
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
    struct CUgraphExec_st *exec;
    struct CUgraph_st *graph;
    struct CUgraphNode_st *node;
} ferry_cuda_call_;

/** Makes a call in one copy of the CUDA runtime, and returns its cudaError_t. */
typedef int ferry_cuda_runtime_(const ferry_cuda_call_ *call);

/** On a GPU, account for the call and make it in `runtime`, or with NULL in Ferry's own copy of the runtime.
 *  On the other backends, carry it out on Ferry's memory and queues. Returns a cudaError_t. */
FERRY_API int ferry_cuda_run_(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime);

#ifdef CUDART_VERSION

static inline cudaError_t ferry_cudart_dispatch_(const ferry_cuda_call_ *call)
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
    case FERRY_CUDA_GRAPH_LAUNCH_: return cudaGraphLaunch(call->exec, call->stream);
    case FERRY_CUDA_GRAPH_EXEC_DESTROY_: return cudaGraphExecDestroy(call->exec);
    case FERRY_CUDA_GRAPH_BUILT_:
    case FERRY_CUDA_NODE_EDITED_:
    case FERRY_CUDA_ENTER_:
    case FERRY_CUDA_LEAVE_:
    case FERRY_CUDA_VARIABLE_:
    case FERRY_CUDA_KERNEL_:
    case FERRY_CUDA_HINT_:
    case FERRY_CUDA_UNSIMULATED_: break;
    }
    return cudaSuccess;
}

/** The ferry_cuda_runtime_ of the runtime that this file is linked with. */
static inline int ferry_cudart_call_(const ferry_cuda_call_ *call)
{
    return (int)ferry_cudart_dispatch_(call);
}

#endif

#endif
