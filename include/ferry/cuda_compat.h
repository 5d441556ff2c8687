/* Opt in: count a program's CUDA copies and waits at their lines, with no change to the source. Include this
 * header, or pass -include ferry/cuda_compat.h. On a GPU each call is still CUDA's, and Ferry only accounts
 * for it. On `sim` and `host`, Ferry carries it out, unless the program links NVIDIA's runtime: its kernels
 * could not run there, so it is refused. docs/existing-cuda.md lists the calls. */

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

#ifndef CUDART_VERSION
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

/* Device code keeps CUDA's own calls. */
#ifndef __CUDA_ARCH__

/* A program whose calls are all mapped need not link the CUDA runtime. */
#if defined(CUDART_VERSION) && !defined(__CUDACC__)
#define FERRY_PRAGMA_(text) _Pragma(#text)
#define FERRY_WEAK_(name) FERRY_PRAGMA_(weak name)
/* clang-format off */
FERRY_WEAK_(cudaDeviceReset)
FERRY_WEAK_(cudaDeviceSynchronize)
FERRY_WEAK_(cudaFree)
FERRY_WEAK_(cudaFreeHost)
FERRY_WEAK_(cudaGetDeviceCount)
FERRY_WEAK_(cudaGetErrorString)
FERRY_WEAK_(cudaGetLastError)
FERRY_WEAK_(cudaMemcpy)
FERRY_WEAK_(cudaMemcpyAsync)
FERRY_WEAK_(cudaMemset)
FERRY_WEAK_(cudaMemsetAsync)
FERRY_WEAK_(cudaSetDevice)
FERRY_WEAK_(cudaStreamCreateWithFlags)
FERRY_WEAK_(cudaStreamDestroy)
FERRY_WEAK_(cudaStreamSynchronize)
#ifdef __cplusplus /* the pragma cannot name one of several overloads */
extern "C" cudaError_t cudaMalloc(void **, size_t) __attribute__((weak));
extern "C" cudaError_t cudaHostAlloc(void **, size_t, unsigned) __attribute__((weak));
#else
FERRY_WEAK_(cudaMalloc)
FERRY_WEAK_(cudaHostAlloc)
#endif
/* clang-format on */
#endif

#include <ferry/cuda_call.h>

static inline cudaError_t ferry_cuda_make_(ferry_site site, ferry_cuda_function_ function, void *to,
                                           const void *from, size_t bytes, int value, cudaStream_t stream)
{
    ferry_cuda_call_ call = {function, site, to, from, bytes, value, false, stream};
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    call.per_thread = true;
#endif
#if defined(__CUDACC__)
    return (cudaError_t)ferry_cuda_run_(&call, ferry_cudart_call_);
#elif defined(CUDART_VERSION)
    cudaError_t (*const volatile linked)(void) = cudaGetLastError;
    return (cudaError_t)ferry_cuda_run_(&call, linked ? ferry_cudart_call_ : NULL);
#else
    return (cudaError_t)ferry_cuda_run_(&call, NULL);
#endif
}

/* The macros below append a default for an argument that a C++ caller may leave out. Where the caller gave
 * it, `...` takes the default instead. */

static inline cudaError_t ferry_cuda_copy_(ferry_site site, ferry_cuda_function_ function, void *to,
                                           const void *from, size_t bytes, enum cudaMemcpyKind kind,
                                           cudaStream_t stream, ...)
{
    return ferry_cuda_make_(site, function, to, from, bytes, (int)kind, stream);
}

static inline cudaError_t ferry_cuda_set_(ferry_site site, ferry_cuda_function_ function, void *to, int value,
                                          size_t bytes, cudaStream_t stream, ...)
{
    return ferry_cuda_make_(site, function, to, NULL, bytes, value, stream);
}

/* `out` is the address of a pointer of any type. */
static inline cudaError_t ferry_cuda_allocate_(ferry_site site, ferry_cuda_function_ function, void *out,
                                               size_t bytes, unsigned flags, ...)
{
    return ferry_cuda_set_(site, function, out, (int)flags, bytes, NULL);
}

static inline cudaError_t ferry_cuda_on_pointer_(ferry_site site, ferry_cuda_function_ function,
                                                 void *pointer)
{
    return ferry_cuda_set_(site, function, pointer, 0, 0, NULL);
}

static inline cudaError_t ferry_cuda_on_stream_(ferry_site site, ferry_cuda_function_ function,
                                                cudaStream_t stream)
{
    return ferry_cuda_set_(site, function, NULL, 0, 0, stream);
}

static inline cudaError_t ferry_cuda_stream_create_(cudaStream_t *out, unsigned flags)
{
    return ferry_cuda_set_(FERRY_SITE, FERRY_CUDA_STREAM_CREATE_, out, (int)flags, 0, NULL);
}

static inline cudaError_t ferry_cuda_device_count_(int *count)
{
    return ferry_cuda_on_pointer_(FERRY_SITE, FERRY_CUDA_GET_DEVICE_COUNT_, count);
}

static inline cudaError_t ferry_cuda_last_error_(void)
{
    return ferry_cuda_on_pointer_(FERRY_SITE, FERRY_CUDA_GET_LAST_ERROR_, NULL);
}

static inline cudaError_t ferry_cuda_set_device_(int device)
{
    return ferry_cuda_set_(FERRY_SITE, FERRY_CUDA_SET_DEVICE_, NULL, device, 0, NULL);
}

static inline const char *ferry_cuda_error_string_(cudaError_t error)
{
    const char *text = "";
    (void)ferry_cuda_set_(FERRY_SITE, FERRY_CUDA_GET_ERROR_STRING_, (void *)&text, (int)error, 0, NULL);
    return text;
}

/* Programs pass these three as deleters, so their addresses are mapped as well as their calls. In C++ the
 * functions are shared between files, since a type may be named after one. */

#ifdef __cplusplus
#define FERRY_DELETER_ inline
#else
#define FERRY_DELETER_ static inline
#endif

FERRY_DELETER_ cudaError_t ferry_cudaFree_(void *pointer)
{
    return ferry_cuda_on_pointer_(ferry_caller_site(), FERRY_CUDA_FREE_, pointer);
}

FERRY_DELETER_ cudaError_t ferry_cudaFreeHost_(void *pointer)
{
    return ferry_cuda_on_pointer_(ferry_caller_site(), FERRY_CUDA_FREE_HOST_, pointer);
}

FERRY_DELETER_ cudaError_t ferry_cudaStreamDestroy_(cudaStream_t stream)
{
    return ferry_cuda_on_stream_(FERRY_SITE, FERRY_CUDA_STREAM_DESTROY_, stream);
}

#define FERRY_SECOND_OF_(first, second, ...) second
#define FERRY_SECOND_(...) FERRY_SECOND_OF_(__VA_ARGS__)

/* Thrust names its allocators' types after cudaFree and cudaFreeHost, and those types must be the same in a
 * file without this header. So once THRUST_VERSION is defined, the two addresses are CUDA's own, by way of a
 * reference. Their calls are mapped either way. */
#if defined(CUDART_VERSION) && defined(__cplusplus) && __cplusplus >= 201703L
inline constexpr cudaError_t (&ferry_cudart_cudaFree_)(void *) = cudaFree;
inline constexpr cudaError_t (&ferry_cudart_cudaFreeHost_)(void *) = cudaFreeHost;
#define ferry_cudart_cudaFree_(...) ferry_cudaFree_(__VA_ARGS__)
#define ferry_cudart_cudaFreeHost_(...) ferry_cudaFreeHost_(__VA_ARGS__)
#define FERRY_WITHOUT_THRUST_VERSION ~, ferry_
#define FERRY_DELETER_PREFIX_ FERRY_SECOND_(FERRY_JOIN_(FERRY_WITHOUT_, THRUST_VERSION), ferry_cudart_, ~)
#define cudaFree FERRY_JOIN_(FERRY_DELETER_PREFIX_, cudaFree_)
#define cudaFreeHost FERRY_JOIN_(FERRY_DELETER_PREFIX_, cudaFreeHost_)
#else
#define cudaFree ferry_cudaFree_
#define cudaFreeHost ferry_cudaFreeHost_
#endif
#define ferry_cudaFree_(...) ferry_cuda_on_pointer_(FERRY_SITE, FERRY_CUDA_FREE_, __VA_ARGS__)
#define ferry_cudaFreeHost_(...) ferry_cuda_on_pointer_(FERRY_SITE, FERRY_CUDA_FREE_HOST_, __VA_ARGS__)
#define cudaStreamDestroy ferry_cudaStreamDestroy_

/* This part is for NVIDIA's headers. The runtime of ferry-nvcc counts graphs by itself, and runs kernels. */
#if defined(CUDART_VERSION) && !defined(FERRY_CUDA_API_)

/* So that a program is refused on `sim` even if it makes none of the mapped calls. */
#ifdef __CUDACC__
__attribute__((constructor)) static void ferry_cuda_file_loaded_(void)
{
    (void)ferry_cuda_on_pointer_(FERRY_SITE, FERRY_CUDA_FILE_LOADED_, NULL);
}
#endif

/* Only CUPTI sees the copies in a graph, so a launch without it is reported as a blind spot. */
static inline cudaError_t ferry_cuda_graph_launched_(ferry_site site, cudaError_t error)
{
    if (error == cudaSuccess)
        (void)ferry_cuda_on_pointer_(site, FERRY_CUDA_GRAPH_LAUNCHED_, NULL);
    return error;
}

#ifdef cudaGraphLaunch /* renamed for per-thread default streams, as below */
#define cudaGraphLaunch_ptsz(...) ferry_cuda_graph_launched_(FERRY_SITE, cudaGraphLaunch_ptsz(__VA_ARGS__))
#else
#define cudaGraphLaunch(...) ferry_cuda_graph_launched_(FERRY_SITE, cudaGraphLaunch(__VA_ARGS__))
#endif

#endif

/* Every macro takes `...`, since an argument may hold a template's commas. */
#define cudaMalloc(...) ferry_cuda_allocate_(FERRY_SITE, FERRY_CUDA_MALLOC_, __VA_ARGS__, 0U)
#define cudaMallocHost(...) ferry_cuda_allocate_(FERRY_SITE, FERRY_CUDA_HOST_ALLOC_, __VA_ARGS__, 0U)
#define cudaHostAlloc(...) ferry_cuda_allocate_(FERRY_SITE, FERRY_CUDA_HOST_ALLOC_, __VA_ARGS__, 0U)
#define cudaDeviceSynchronize() ferry_cuda_on_stream_(FERRY_SITE, FERRY_CUDA_DEVICE_SYNCHRONIZE_, NULL)
#define cudaDeviceReset() ferry_cuda_on_stream_(FERRY_SITE, FERRY_CUDA_DEVICE_RESET_, NULL)
#define cudaStreamCreate(...) ferry_cuda_stream_create_(__VA_ARGS__, 0U)
#define cudaStreamCreateWithFlags(...) ferry_cuda_stream_create_(__VA_ARGS__)
#define cudaGetDeviceCount(...) ferry_cuda_device_count_(__VA_ARGS__)
#define cudaSetDevice(...) ferry_cuda_set_device_(__VA_ARGS__)
#define cudaGetLastError() ferry_cuda_last_error_()
#define cudaGetErrorString(...) ferry_cuda_error_string_(__VA_ARGS__)

#define FERRY_CUDA_COPY_(function, ...) \
    ferry_cuda_copy_(FERRY_SITE, function, __VA_ARGS__, (cudaStream_t)NULL)
#define FERRY_CUDA_SET_(function, ...) ferry_cuda_set_(FERRY_SITE, function, __VA_ARGS__, (cudaStream_t)NULL)

/* With per-thread default streams, CUDA's headers turn these names into others, which are mapped instead. */
#ifdef cudaMemcpy
#define cudaMemcpy_ptds(...) FERRY_CUDA_COPY_(FERRY_CUDA_MEMCPY_, __VA_ARGS__)
#define cudaMemcpyAsync_ptsz(...) FERRY_CUDA_COPY_(FERRY_CUDA_MEMCPY_ASYNC_, __VA_ARGS__)
#define cudaMemset_ptds(...) FERRY_CUDA_SET_(FERRY_CUDA_MEMSET_, __VA_ARGS__)
#define cudaMemsetAsync_ptsz(...) FERRY_CUDA_SET_(FERRY_CUDA_MEMSET_ASYNC_, __VA_ARGS__)
#define cudaStreamSynchronize_ptsz(...) \
    ferry_cuda_on_stream_(FERRY_SITE, FERRY_CUDA_STREAM_SYNCHRONIZE_, __VA_ARGS__)
#else
#define cudaMemcpy(...) FERRY_CUDA_COPY_(FERRY_CUDA_MEMCPY_, __VA_ARGS__)
#define cudaMemcpyAsync(...) FERRY_CUDA_COPY_(FERRY_CUDA_MEMCPY_ASYNC_, __VA_ARGS__)
#define cudaMemset(...) FERRY_CUDA_SET_(FERRY_CUDA_MEMSET_, __VA_ARGS__)
#define cudaMemsetAsync(...) FERRY_CUDA_SET_(FERRY_CUDA_MEMSET_ASYNC_, __VA_ARGS__)
#define cudaStreamSynchronize(...) \
    ferry_cuda_on_stream_(FERRY_SITE, FERRY_CUDA_STREAM_SYNCHRONIZE_, __VA_ARGS__)
#endif

#endif

#endif
