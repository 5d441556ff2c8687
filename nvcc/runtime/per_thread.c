/* The calls of a file that was built with --default-stream per-thread: see ferry_cuda/per_thread.h. */
#include "runtime/stream.h"

#include <ferry_cuda/module.h>

#define PER_THREAD(name, suffix, parameters, arguments) \
    FERRY_CUDA_CALL_ name##_##suffix parameters;        \
    cudaError_t name##_##suffix parameters              \
    {                                                   \
        has_per_thread_default = true;                  \
        cudaError_t error = name arguments;             \
        has_per_thread_default = false;                 \
        return error;                                   \
    }

// clang-format off
PER_THREAD(cudaMallocAsync, ptsz, (void **out, size_t bytes, cudaStream_t stream), (out, bytes, stream))
PER_THREAD(cudaMallocFromPoolAsync, ptsz, (void **out, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
           (out, bytes, pool, stream))
PER_THREAD(cudaFreeAsync, ptsz, (void *pointer, cudaStream_t stream), (pointer, stream))
PER_THREAD(cudaMemPrefetchAsync, ptsz, (const void *pointer, size_t bytes, int device, cudaStream_t stream),
           (pointer, bytes, device, stream))
PER_THREAD(cudaStreamAttachMemAsync, ptsz, (cudaStream_t stream, void *pointer, size_t bytes, unsigned flags),
           (stream, pointer, bytes, flags))
PER_THREAD(cudaMemcpy, ptds, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind), (to, from, bytes, kind))
PER_THREAD(cudaMemcpyAsync, ptsz, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, from, bytes, kind, stream))
PER_THREAD(cudaMemcpy2D, ptds, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind),
           (to, to_pitch, from, from_pitch, width, height, kind))
PER_THREAD(cudaMemcpy2DAsync, ptsz, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, to_pitch, from, from_pitch, width, height, kind, stream))
PER_THREAD(cudaMemcpy3D, ptds, (const struct cudaMemcpy3DParms *copy), (copy))
PER_THREAD(cudaMemcpy3DAsync, ptsz, (const struct cudaMemcpy3DParms *copy, cudaStream_t stream), (copy, stream))
PER_THREAD(cudaMemcpyPeerAsync, ptsz, (void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream),
           (to, to_device, from, from_device, bytes, stream))
PER_THREAD(cudaMemcpy3DPeer, ptds, (const struct cudaMemcpy3DPeerParms *copy), (copy))
PER_THREAD(cudaMemcpy3DPeerAsync, ptsz, (const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream), (copy, stream))
PER_THREAD(cudaMemcpyToSymbol, ptds, (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
           (symbol, from, bytes, offset, kind))
PER_THREAD(cudaMemcpyToSymbolAsync, ptsz, (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream),
           (symbol, from, bytes, offset, kind, stream))
PER_THREAD(cudaMemcpyFromSymbol, ptds, (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
           (to, symbol, bytes, offset, kind))
PER_THREAD(cudaMemcpyFromSymbolAsync, ptsz, (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, symbol, bytes, offset, kind, stream))
PER_THREAD(cudaMemcpy2DToArray, ptds, (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind),
           (to, x, y, from, pitch, width, height, kind))
PER_THREAD(cudaMemcpy2DToArrayAsync, ptsz, (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, x, y, from, pitch, width, height, kind, stream))
PER_THREAD(cudaMemcpy2DFromArray, ptds, (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind),
           (to, pitch, from, x, y, width, height, kind))
PER_THREAD(cudaMemcpy2DFromArrayAsync, ptsz, (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, pitch, from, x, y, width, height, kind, stream))
PER_THREAD(cudaMemcpy2DArrayToArray, ptds, (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind),
           (to, to_x, to_y, from, x, y, width, height, kind))
PER_THREAD(cudaMemcpyToArray, ptds, (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind),
           (to, x, y, from, bytes, kind))
PER_THREAD(cudaMemcpyToArrayAsync, ptsz, (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, x, y, from, bytes, kind, stream))
PER_THREAD(cudaMemcpyFromArray, ptds, (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind),
           (to, from, x, y, bytes, kind))
PER_THREAD(cudaMemcpyFromArrayAsync, ptsz, (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
           (to, from, x, y, bytes, kind, stream))
PER_THREAD(cudaMemcpyArrayToArray, ptds, (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind),
           (to, to_x, to_y, from, x, y, bytes, kind))
PER_THREAD(cudaMemset, ptds, (void *to, int value, size_t bytes), (to, value, bytes))
PER_THREAD(cudaMemsetAsync, ptsz, (void *to, int value, size_t bytes, cudaStream_t stream), (to, value, bytes, stream))
PER_THREAD(cudaMemset2D, ptds, (void *to, size_t pitch, int value, size_t width, size_t height),
           (to, pitch, value, width, height))
PER_THREAD(cudaMemset2DAsync, ptsz, (void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream),
           (to, pitch, value, width, height, stream))
PER_THREAD(cudaMemset3D, ptds, (struct cudaPitchedPtr to, int value, struct cudaExtent extent), (to, value, extent))
PER_THREAD(cudaMemset3DAsync, ptsz, (struct cudaPitchedPtr to, int value, struct cudaExtent extent, cudaStream_t stream),
           (to, value, extent, stream))
PER_THREAD(cudaStreamGetFlags, ptsz, (cudaStream_t stream, unsigned *flags), (stream, flags))
PER_THREAD(cudaStreamGetPriority, ptsz, (cudaStream_t stream, int *priority), (stream, priority))
PER_THREAD(cudaStreamSynchronize, ptsz, (cudaStream_t stream), (stream))
PER_THREAD(cudaStreamQuery, ptsz, (cudaStream_t stream), (stream))
PER_THREAD(cudaStreamWaitEvent, ptsz, (cudaStream_t stream, cudaEvent_t event, unsigned flags), (stream, event, flags))
PER_THREAD(cudaStreamAddCallback, ptsz, (cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags),
           (stream, callback, data, flags))
PER_THREAD(cudaLaunchHostFunc, ptsz, (cudaStream_t stream, cudaHostFn_t function, void *data), (stream, function, data))
PER_THREAD(cudaEventRecord, ptsz, (cudaEvent_t event, cudaStream_t stream), (event, stream))
PER_THREAD(cudaLaunchKernel, ptsz, (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream),
           (kernel, grid, block, arguments, shared_bytes, stream))
PER_THREAD(cudaLaunchCooperativeKernel, ptsz, (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream),
           (kernel, grid, block, arguments, shared_bytes, stream))
PER_THREAD(cudaStreamBeginCapture, ptsz, (cudaStream_t stream, enum cudaStreamCaptureMode mode), (stream, mode))
PER_THREAD(cudaStreamEndCapture, ptsz, (cudaStream_t stream, cudaGraph_t *out), (stream, out))
PER_THREAD(cudaStreamIsCapturing, ptsz, (cudaStream_t stream, enum cudaStreamCaptureStatus *status), (stream, status))
PER_THREAD(cudaGraphUpload, ptsz, (cudaGraphExec_t exec, cudaStream_t stream), (exec, stream))
PER_THREAD(cudaGraphLaunch, ptsz, (cudaGraphExec_t exec, cudaStream_t stream), (exec, stream))
PER_THREAD(ferry_cuda_library_wait_, ptsz, (cudaStream_t stream), (stream))
PER_THREAD(ferry_cuda_run_serial_, ptsz, (const char *name, cudaHostFn_t run, void *arguments, size_t bytes, cudaStream_t stream),
           (name, run, arguments, bytes, stream))
// clang-format on

FERRY_CUDA_API_ __typeof__(ferry_cuda_configure_) ferry_cuda_configure__ptsz;

void ferry_cuda_configure__ptsz(const ferry_cuda_module_ *module, const char *file, int line,
                                const char *function, dim3 grid, dim3 block, size_t shared_bytes,
                                cudaStream_t stream)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's constant
    ferry_cuda_configure_(module, file, line, function, grid, block, shared_bytes,
                          stream ? stream : cudaStreamPerThread);
}
