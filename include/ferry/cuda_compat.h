/* Opt in: route a program's CUDA runtime calls through Ferry, with no change to the source, so that its
 * transfers are counted at their lines, also on `sim`. Include this header, or pass -include
 * ferry/cuda_compat.h. */

/* Where the toolkit's headers are found, calls that are not mapped here stay CUDA's. Where they are not, or
 * with FERRY_NO_CUDA_HEADERS, this header declares the few types that the mapped calls need. */
#ifndef FERRY_CUDA_COMPAT_H
#define FERRY_CUDA_COMPAT_H

#include <ferry/memory.h>
#include <string.h>

#if defined(__has_include) && !defined(FERRY_NO_CUDA_HEADERS)
#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#endif
#endif

#ifdef CUDART_VERSION
#ifdef __CUDACC__
#define FERRY_HAS_CUDART_ true
#else /* a program whose calls are all mapped need not link the CUDA runtime */
#pragma weak cudaFree
#pragma weak cudaFreeHost
#pragma weak cudaGetDeviceCount
#pragma weak cudaGetErrorString
#pragma weak cudaGetLastError
#pragma weak cudaSetDevice
#pragma weak cudaStreamDestroy
static cudaError_t (*const volatile ferry_cudart_)(void *) = cudaFree;
#define FERRY_HAS_CUDART_ (ferry_cudart_ != NULL)
#endif
#define FERRY_OR_CUDA_(call, otherwise) (FERRY_HAS_CUDART_ && ferry_cuda_is_real_() ? (call) : (otherwise))
#else
#define FERRY_OR_CUDA_(call, otherwise) (otherwise)
typedef enum cudaError {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorNotPermitted = 800,
    cudaErrorUnknown = 999,
} cudaError_t;
enum cudaMemcpyKind {
    cudaMemcpyHostToHost = 0,
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3,
    cudaMemcpyDefault = 4,
};
enum {
    cudaHostAllocDefault = 0,
    cudaHostAllocPortable = 1,
    cudaStreamDefault = 0,
    cudaStreamNonBlocking = 1
};
typedef struct CUstream_st *cudaStream_t;
#endif

static inline bool ferry_cuda_is_real_(void)
{
    ferry_context *ferry_shared_;
    return ferry_shared_context(&ferry_shared_, NULL) == FERRY_OK &&
           strcmp(ferry_backend_name(ferry_shared_), "cuda") == 0;
}

/* What cudaGetLastError gives next. Weak, so that a program's files share it. */
__attribute__((weak)) __thread cudaError_t ferry_cuda_pending_;

static inline cudaError_t ferry_cuda_code_(ferry_status status)
{
    switch (status) {
    case FERRY_OK: return cudaSuccess;
    case FERRY_ERR_ARGUMENT: return cudaErrorInvalidValue;
    case FERRY_ERR_MEMORY: return cudaErrorMemoryAllocation;
    case FERRY_ERR_UNAVAILABLE: return cudaErrorNoDevice;
    case FERRY_ERR_FORBIDDEN: return cudaErrorNotPermitted;
    default: return cudaErrorUnknown;
    }
}

static inline cudaError_t ferry_cuda_error_(ferry_status status)
{
    return status == FERRY_OK ? cudaSuccess : (ferry_cuda_pending_ = ferry_cuda_code_(status));
}

/* Returns the result of `call`, made on ferry_shared_, the context of `stream`. */
#define FERRY_ON_STREAM_(stream, call)                                  \
    ferry_context *ferry_shared_;                                       \
    ferry_status status = ferry_shared_context(&ferry_shared_, stream); \
    return ferry_cuda_error_(status == FERRY_OK ? (call) : status)

static inline cudaError_t ferry_cuda_malloc_(ferry_site site, bool pinned, void **out, size_t bytes, ...)
{
    FERRY_ON_STREAM_(NULL,
                     (pinned ? ferry_malloc_pinned_at : ferry_malloc_at)(site, out, ferry_shared_, bytes));
}

static inline cudaError_t ferry_cuda_sync_(ferry_site site, cudaStream_t stream, bool whole_device)
{
    FERRY_ON_STREAM_(stream, (whole_device ? ferry_sync_device_at : ferry_sync_at)(site, ferry_shared_));
}

/* cudaFree waits for the device, and programs rely on that. Memory that was allocated by an unmapped call is
 * passed on to CUDA's cudaFree. */
static inline cudaError_t ferry_cuda_free_(ferry_site site, void *pointer, bool pinned)
{
    cudaError_t error = pointer && !pinned ? ferry_cuda_sync_(site, NULL, true) : cudaSuccess;
    if (error != cudaSuccess)
        return error;
    ferry_status status = ferry_free_at(site, pointer);
    if (status != FERRY_ERR_ARGUMENT)
        return ferry_cuda_error_(status);
    return FERRY_OR_CUDA_(pinned ? cudaFreeHost(pointer) : cudaFree(pointer), ferry_cuda_error_(status));
}

/* The direction comes from the pointers, as with cudaMemcpyDefault. */
static inline cudaError_t ferry_cuda_memcpy_(ferry_site site, bool async, void *dst, const void *src,
                                             size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream, ...)
{
    (void)kind;
    FERRY_ON_STREAM_(stream,
                     (async ? ferry_memcpy_async_at : ferry_memcpy_at)(site, dst, src, bytes, ferry_shared_));
}

static inline cudaError_t ferry_cuda_memset_(ferry_site site, void *dst, int value, size_t bytes,
                                             cudaStream_t stream, ...)
{
    FERRY_ON_STREAM_(stream, ferry_memset_at(site, dst, value, bytes, ferry_shared_));
}

static inline cudaError_t ferry_cuda_stream_create_(cudaStream_t *out, ...)
{
    void *stream = NULL;
    ferry_status status = ferry_shared_stream_create_(out ? &stream : NULL);
    if (status == FERRY_OK && out)
        *out = (cudaStream_t)stream;
    return ferry_cuda_error_(status);
}

static inline cudaError_t ferry_cuda_stream_destroy_(cudaStream_t stream)
{
    return ferry_shared_stream_destroy_(stream) == FERRY_OK
               ? cudaSuccess
               : FERRY_OR_CUDA_(cudaStreamDestroy(stream), cudaErrorInvalidValue);
}

/* These calls go to CUDA on a GPU. On other backends they behave as if there were one working device. */

static inline cudaError_t ferry_cuda_device_count_(int *count)
{
    *count = 1;
    return FERRY_OR_CUDA_(cudaGetDeviceCount(count), cudaSuccess);
}

static inline cudaError_t ferry_cuda_set_device_(int device)
{
#ifdef CUDART_VERSION
    if (FERRY_HAS_CUDART_ &&
        cudaSetDevice(device) == cudaSuccess) /* first, so that no context opens on another device */
        return cudaSuccess;
#endif
    return FERRY_OR_CUDA_(cudaSetDevice(device), device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

static inline cudaError_t ferry_cuda_last_error_(void)
{
    cudaError_t own = ferry_cuda_pending_;
    ferry_cuda_pending_ = cudaSuccess;
    return own != cudaSuccess ? own : FERRY_OR_CUDA_(cudaGetLastError(), cudaSuccess);
}

static inline const char *ferry_cuda_error_string_(cudaError_t error)
{
    if (error == cudaErrorNotPermitted && *ferry_last_error())
        return ferry_last_error();
    return FERRY_OR_CUDA_(cudaGetErrorString(error), error == cudaSuccess ? "no error"
                                                     : error == cudaErrorInvalidDevice
                                                         ? "invalid device ordinal"
                                                         : ferry_last_error());
}

/* For code that takes the address of cudaFree or cudaFreeHost, such as a smart pointer's deleter. */

static inline cudaError_t ferry_cudaFree_(void *pointer)
{
    return ferry_cuda_free_(ferry_caller_site(), pointer, false);
}

static inline cudaError_t ferry_cudaFreeHost_(void *pointer)
{
    return ferry_cuda_free_(ferry_caller_site(), pointer, true);
}

#ifndef __CUDA_ARCH__

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#error "<ferry/cuda_compat.h> works with the legacy default stream only"
#endif

/* A trailing NULL is the default stream for a C++ caller who leaves it out, and is ignored otherwise, as
 * flags are. */
#define cudaMalloc(out, bytes) ferry_cuda_malloc_(FERRY_SITE, false, (void **)(out), bytes)
#define cudaMallocHost(out, ...) ferry_cuda_malloc_(FERRY_SITE, true, (void **)(out), __VA_ARGS__)
#define cudaHostAlloc(...) cudaMallocHost(__VA_ARGS__)
#define cudaFree ferry_cudaFree_
#define ferry_cudaFree_(pointer) ferry_cuda_free_(FERRY_SITE, pointer, false)
#define cudaFreeHost ferry_cudaFreeHost_
#define ferry_cudaFreeHost_(pointer) ferry_cuda_free_(FERRY_SITE, pointer, true)
#define cudaMemcpy(...) ferry_cuda_memcpy_(FERRY_SITE, false, __VA_ARGS__, (cudaStream_t)NULL)
#define cudaMemcpyAsync(...) ferry_cuda_memcpy_(FERRY_SITE, true, __VA_ARGS__, (cudaStream_t)NULL)
#define cudaMemset(...) ferry_cuda_memset_(FERRY_SITE, __VA_ARGS__, (cudaStream_t)NULL)
#define cudaMemsetAsync(...) cudaMemset(__VA_ARGS__)
#define cudaDeviceSynchronize() ferry_cuda_sync_(FERRY_SITE, NULL, true)
#define cudaDeviceReset() cudaDeviceSynchronize() /* a real reset would destroy what the report needs */
#define cudaStreamSynchronize(stream) ferry_cuda_sync_(FERRY_SITE, stream, false)
#define cudaStreamCreate(out) ferry_cuda_stream_create_(out)
#define cudaStreamCreateWithFlags(out, flags) ferry_cuda_stream_create_(out, flags)
#define cudaStreamDestroy ferry_cuda_stream_destroy_
#define cudaGetDeviceCount(count) ferry_cuda_device_count_(count)
#define cudaSetDevice(device) ferry_cuda_set_device_(device)
#define cudaGetLastError() ferry_cuda_last_error_()
#define cudaGetErrorString(error) ferry_cuda_error_string_(error)
#endif

#endif
