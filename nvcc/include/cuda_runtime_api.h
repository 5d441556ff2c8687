/* The C functions of the CUDA runtime that ferry-nvcc has. libferry-cudart carries them out on the sim
 * device. */
#ifndef __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_API_H__
#pragma GCC system_header

#include "driver_types.h"
#include "ferry_cuda/per_thread.h"

#define CUDART_VERSION 12090
#define __CUDART_API_VERSION CUDART_VERSION

#define FERRY_CUDA_CALL_ FERRY_CUDA_API_ cudaError_t

/* Errors and the device. */
FERRY_CUDA_CALL_ cudaGetLastError(void);
FERRY_CUDA_CALL_ cudaPeekAtLastError(void);
FERRY_CUDA_API_ const char *cudaGetErrorName(cudaError_t error);
FERRY_CUDA_API_ const char *cudaGetErrorString(cudaError_t error);
FERRY_CUDA_CALL_ cudaDriverGetVersion(int *version);
FERRY_CUDA_CALL_ cudaRuntimeGetVersion(int *version);
FERRY_CUDA_CALL_ cudaGetDeviceCount(int *count);
FERRY_CUDA_CALL_ cudaGetDevice(int *device);
FERRY_CUDA_CALL_ cudaSetDevice(int device);
FERRY_CUDA_CALL_ cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted);
FERRY_CUDA_CALL_ cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
FERRY_CUDA_CALL_ cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);
FERRY_CUDA_CALL_ cudaDeviceGetPCIBusId(char *id, int bytes, int device);
FERRY_CUDA_CALL_ cudaDeviceGetByPCIBusId(int *device, const char *id);
FERRY_CUDA_CALL_ cudaInitDevice(int device, unsigned device_flags, unsigned flags);
FERRY_CUDA_CALL_ cudaSetDeviceFlags(unsigned flags);
FERRY_CUDA_CALL_ cudaGetDeviceFlags(unsigned *flags);
FERRY_CUDA_CALL_ cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
FERRY_CUDA_CALL_ cudaDeviceGetLimit(size_t *value, enum cudaLimit limit);
FERRY_CUDA_CALL_ cudaDeviceSetCacheConfig(enum cudaFuncCache preference);
FERRY_CUDA_CALL_ cudaDeviceGetCacheConfig(enum cudaFuncCache *preference);
FERRY_CUDA_CALL_ cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks);
FERRY_CUDA_CALL_ cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
FERRY_CUDA_CALL_ cudaDeviceCanAccessPeer(int *can, int device, int peer);
FERRY_CUDA_CALL_ cudaDeviceEnablePeerAccess(int peer, unsigned flags);
FERRY_CUDA_CALL_ cudaDeviceDisablePeerAccess(int peer);
FERRY_CUDA_CALL_ cudaDeviceSynchronize(void);
FERRY_CUDA_CALL_ cudaDeviceReset(void);
FERRY_CUDA_CALL_ cudaProfilerStart(void);
FERRY_CUDA_CALL_ cudaProfilerStop(void);

/* Memory. */
FERRY_CUDA_CALL_ cudaMalloc(void **out, size_t bytes);
FERRY_CUDA_CALL_ cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height);
FERRY_CUDA_CALL_ cudaMalloc3D(struct cudaPitchedPtr *out, struct cudaExtent extent);
FERRY_CUDA_CALL_ cudaMallocAsync(void **out, size_t bytes, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaMallocFromPoolAsync(void **out, size_t bytes, cudaMemPool_t pool, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaMallocManaged(void **out, size_t bytes,
                                   unsigned flags FERRY_CUDA_DEFAULT_(cudaMemAttachGlobal));
FERRY_CUDA_CALL_ cudaMallocHost(void **out, size_t bytes);
FERRY_CUDA_CALL_ cudaHostAlloc(void **out, size_t bytes, unsigned flags);
FERRY_CUDA_CALL_ cudaFree(void *pointer);
FERRY_CUDA_CALL_ cudaFreeAsync(void *pointer, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaFreeHost(void *pointer);
FERRY_CUDA_CALL_ cudaHostRegister(void *pointer, size_t bytes, unsigned flags);
FERRY_CUDA_CALL_ cudaHostUnregister(void *pointer);
FERRY_CUDA_CALL_ cudaHostGetDevicePointer(void **out, void *pointer, unsigned flags);
FERRY_CUDA_CALL_ cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer);
FERRY_CUDA_CALL_ cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
FERRY_CUDA_CALL_ cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
FERRY_CUDA_CALL_ cudaDeviceGetMemPool(cudaMemPool_t *pool, int device);
FERRY_CUDA_CALL_ cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
FERRY_CUDA_CALL_ cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties);
FERRY_CUDA_CALL_ cudaMemPoolDestroy(cudaMemPool_t pool);
FERRY_CUDA_CALL_ cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value);
FERRY_CUDA_CALL_ cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value);
FERRY_CUDA_CALL_ cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes);
FERRY_CUDA_CALL_ cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device,
                                      cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemAdvise(const void *pointer, size_t bytes, enum cudaMemoryAdvise advice, int device);
FERRY_CUDA_CALL_ cudaMemRangeGetAttribute(void *out, size_t out_bytes, enum cudaMemRangeAttribute attribute,
                                          const void *start, size_t bytes);
FERRY_CUDA_CALL_ cudaMemRangeGetAttributes(void **out, size_t *out_bytes,
                                           enum cudaMemRangeAttribute *attributes, size_t count,
                                           const void *start, size_t bytes);
FERRY_CUDA_CALL_ cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer,
                                          size_t bytes FERRY_CUDA_DEFAULT_(0),
                                          unsigned flags FERRY_CUDA_DEFAULT_(cudaMemAttachSingle));

/* Copies and sets. */
FERRY_CUDA_CALL_ cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);
FERRY_CUDA_CALL_ cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                                 cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind);
FERRY_CUDA_CALL_ cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                   size_t width, size_t height, enum cudaMemcpyKind kind,
                                   cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemcpy3D(const struct cudaMemcpy3DParms *copy);
FERRY_CUDA_CALL_ cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy,
                                   cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes);
FERRY_CUDA_CALL_ cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                     cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy);
FERRY_CUDA_CALL_ cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *copy,
                                       cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes,
                                    size_t offset FERRY_CUDA_DEFAULT_(0),
                                    enum cudaMemcpyKind kind FERRY_CUDA_DEFAULT_(cudaMemcpyHostToDevice));
FERRY_CUDA_CALL_ cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                         enum cudaMemcpyKind kind,
                                         cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes,
                                      size_t offset FERRY_CUDA_DEFAULT_(0),
                                      enum cudaMemcpyKind kind FERRY_CUDA_DEFAULT_(cudaMemcpyDeviceToHost));
FERRY_CUDA_CALL_ cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                           enum cudaMemcpyKind kind,
                                           cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaGetSymbolAddress(void **out, const void *symbol);
FERRY_CUDA_CALL_ cudaGetSymbolSize(size_t *bytes, const void *symbol);
FERRY_CUDA_CALL_ cudaMemset(void *to, int value, size_t bytes);
FERRY_CUDA_CALL_ cudaMemsetAsync(void *to, int value, size_t bytes,
                                 cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height);
FERRY_CUDA_CALL_ cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                                   cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent);
FERRY_CUDA_CALL_ cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                                   cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
/** Ferry's own, for the driver's sets of wider elements. */
FERRY_CUDA_CALL_ ferry_cuda_set_elements_(const struct cudaMemsetParams *set, cudaStream_t stream,
                                          int is_async);

/* Streams and events. */
FERRY_CUDA_CALL_ cudaStreamCreate(cudaStream_t *out);
FERRY_CUDA_CALL_ cudaStreamCreateWithFlags(cudaStream_t *out, unsigned flags);
FERRY_CUDA_CALL_ cudaStreamCreateWithPriority(cudaStream_t *out, unsigned flags, int priority);
FERRY_CUDA_CALL_ cudaStreamDestroy(cudaStream_t stream);
FERRY_CUDA_CALL_ cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
FERRY_CUDA_CALL_ cudaStreamGetDevice(cudaStream_t stream, int *device);
FERRY_CUDA_CALL_ cudaStreamGetPriority(cudaStream_t stream, int *priority);
FERRY_CUDA_CALL_ cudaStreamSynchronize(cudaStream_t stream);
FERRY_CUDA_CALL_ cudaStreamQuery(cudaStream_t stream);
FERRY_CUDA_CALL_ cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                     unsigned flags FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                       unsigned flags);
FERRY_CUDA_CALL_ cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data);
FERRY_CUDA_CALL_ cudaEventCreate(cudaEvent_t *out);
FERRY_CUDA_CALL_ cudaEventCreateWithFlags(cudaEvent_t *out, unsigned flags);
FERRY_CUDA_CALL_ cudaEventDestroy(cudaEvent_t event);
FERRY_CUDA_CALL_ cudaEventRecord(cudaEvent_t event, cudaStream_t stream FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaEventSynchronize(cudaEvent_t event);
FERRY_CUDA_CALL_ cudaEventQuery(cudaEvent_t event);
FERRY_CUDA_CALL_ cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

/* Kernels by their addresses. */
FERRY_CUDA_CALL_ cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                  size_t shared_bytes, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                             size_t shared_bytes, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel);
FERRY_CUDA_CALL_ cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value);
FERRY_CUDA_CALL_ cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache preference);
FERRY_CUDA_CALL_ cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig banks);
FERRY_CUDA_CALL_ cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                               size_t shared_bytes);

/* Graphs. */
FERRY_CUDA_CALL_ cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);
FERRY_CUDA_CALL_ cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *out);
FERRY_CUDA_CALL_ cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status);
FERRY_CUDA_CALL_ cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode);
FERRY_CUDA_CALL_ cudaGraphCreate(cudaGraph_t *out, unsigned flags);
FERRY_CUDA_CALL_ cudaGraphClone(cudaGraph_t *out, cudaGraph_t graph);
FERRY_CUDA_CALL_ cudaGraphDestroy(cudaGraph_t graph);
FERRY_CUDA_CALL_ cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
FERRY_CUDA_CALL_ cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type);
FERRY_CUDA_CALL_ cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                          const cudaGraphNode_t *to, size_t count);
#define FERRY_CUDA_NEW_NODE_ \
    cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after, size_t after_count
FERRY_CUDA_CALL_ cudaGraphAddEmptyNode(FERRY_CUDA_NEW_NODE_);
FERRY_CUDA_CALL_ cudaGraphAddKernelNode(FERRY_CUDA_NEW_NODE_, const struct cudaKernelNodeParams *launch);
FERRY_CUDA_CALL_ cudaGraphAddMemcpyNode(FERRY_CUDA_NEW_NODE_, const struct cudaMemcpy3DParms *copy);
FERRY_CUDA_CALL_ cudaGraphAddMemcpyNode1D(FERRY_CUDA_NEW_NODE_, void *to, const void *from, size_t bytes,
                                          enum cudaMemcpyKind kind);
FERRY_CUDA_CALL_ cudaGraphAddMemsetNode(FERRY_CUDA_NEW_NODE_, const struct cudaMemsetParams *set);
FERRY_CUDA_CALL_ cudaGraphAddHostNode(FERRY_CUDA_NEW_NODE_, const struct cudaHostNodeParams *call);
FERRY_CUDA_CALL_ cudaGraphAddChildGraphNode(FERRY_CUDA_NEW_NODE_, cudaGraph_t child);
#undef FERRY_CUDA_NEW_NODE_
FERRY_CUDA_CALL_ cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                              const struct cudaKernelNodeParams *launch);
FERRY_CUDA_CALL_ cudaGraphInstantiate(cudaGraphExec_t *out, cudaGraph_t graph,
                                      unsigned long long flags FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph,
                                               unsigned long long flags FERRY_CUDA_DEFAULT_(0));
FERRY_CUDA_CALL_ cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                     cudaGraphExecUpdateResultInfo *result);
FERRY_CUDA_CALL_ cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                  const struct cudaKernelNodeParams *launch);
FERRY_CUDA_CALL_ cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream);
FERRY_CUDA_CALL_ cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags);
FERRY_CUDA_CALL_ cudaGraphExecDestroy(cudaGraphExec_t exec);

/* The names that these had before CUDA 4. */
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#define cudaThreadSetLimit cudaDeviceSetLimit

#include "ferry_cuda/textures.h"
#include "ferry_cuda/variants.h"

#endif
