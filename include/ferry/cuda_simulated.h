/* The part of <ferry/cuda_compat.h> for the calls that it leaves alone on a GPU. On `sim` they go to the
 * runtime of ferry-nvcc, and kernels are skipped. Programs include that header, not this one. */
#if defined(FERRY_CUDA_NEEDS_SIMULATED_) && !defined(FERRY_CUDA_SIMULATED_H)
#define FERRY_CUDA_SIMULATED_H

/** The simulator's function of this name, whose transfers count at `site` until ferry_cuda_leave_. NULL if
 * the call is to be CUDA's. */
typedef void ferry_cuda_any_function_(void);
static inline ferry_cuda_any_function_ *ferry_cuda_enter_(ferry_site site, const char *name)
{
    ferry_cuda_any_function_ *found = NULL;
    (void)ferry_cuda_copy_(site, FERRY_CUDA_ENTER_, (void *)&found, name, 0, cudaMemcpyDefault, NULL);
    return found;
}

static inline cudaError_t ferry_cuda_leave_(cudaError_t error)
{
    (void)ferry_cuda_on_pointer_(FERRY_SITE, FERRY_CUDA_LEAVE_, NULL);
    return error;
}

/** Whether a call is left out, since there is no GPU for it. `function` says what the report makes of that.
 */
static inline bool ferry_cuda_omits_(ferry_site site, ferry_cuda_function_ function, const char *name)
{
    return ferry_cuda_copy_(site, function, NULL, name, 0, cudaMemcpyDefault, NULL) != cudaSuccess;
}

/* A macro's expansion begins with this name, since a program may write `::` before it. */
static inline cudaError_t ferry_cuda_result_(cudaError_t error)
{
    return error;
}

/* X(name, arguments, parameters...). `out` is `void *` where C++ takes the address of a pointer of any type.
 */
/* clang-format off */
#define FERRY_CUDA_SIMULATED_CALLS_(X) \
    X(cudaMemcpy2D, (to, to_pitch, from, from_pitch, width, height, kind), void *to, size_t to_pitch, \
      const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind) \
    X(cudaMemcpy2DAsync, (to, to_pitch, from, from_pitch, width, height, kind, stream), void *to, size_t \
      to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind \
      kind, cudaStream_t stream FERRY_OR_(0)) \
    X(cudaMemcpy3D, (copy), const struct cudaMemcpy3DParms *copy) \
    X(cudaMemcpy3DAsync, (copy, stream), const struct cudaMemcpy3DParms *copy, cudaStream_t stream \
      FERRY_OR_(0)) \
    X(cudaMemcpyPeer, (to, to_device, from, from_device, bytes), void *to, int to_device, const void \
      *from, int from_device, size_t bytes) \
    X(cudaMemcpyPeerAsync, (to, to_device, from, from_device, bytes, stream), void *to, int to_device, \
      const void *from, int from_device, size_t bytes, cudaStream_t stream FERRY_OR_(0)) \
    X(cudaMemcpy3DPeer, (copy), const struct cudaMemcpy3DPeerParms *copy) \
    X(cudaMemcpy3DPeerAsync, (copy, stream), const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream \
      FERRY_OR_(0)) \
    X(cudaMemcpyToSymbol, (FERRY_ADDRESS_(symbol), from, bytes, offset, kind), FERRY_SYMBOL_ symbol, const \
      void *from, size_t bytes, size_t offset FERRY_OR_(0), enum cudaMemcpyKind kind \
      FERRY_OR_(cudaMemcpyHostToDevice)) \
    X(cudaMemcpyToSymbolAsync, (FERRY_ADDRESS_(symbol), from, bytes, offset, kind, stream), FERRY_SYMBOL_ \
      symbol, const void *from, size_t bytes, size_t offset FERRY_OR_(0), enum cudaMemcpyKind kind \
      FERRY_OR_(cudaMemcpyHostToDevice), cudaStream_t stream FERRY_OR_(0)) \
    X(cudaMemcpyFromSymbol, (to, FERRY_ADDRESS_(symbol), bytes, offset, kind), void *to, FERRY_SYMBOL_ \
      symbol, size_t bytes, size_t offset FERRY_OR_(0), enum cudaMemcpyKind kind \
      FERRY_OR_(cudaMemcpyDeviceToHost)) \
    X(cudaMemcpyFromSymbolAsync, (to, FERRY_ADDRESS_(symbol), bytes, offset, kind, stream), void *to, \
      FERRY_SYMBOL_ symbol, size_t bytes, size_t offset FERRY_OR_(0), enum cudaMemcpyKind kind \
      FERRY_OR_(cudaMemcpyDeviceToHost), cudaStream_t stream FERRY_OR_(0)) \
    X(cudaGetSymbolAddress, (out, FERRY_ADDRESS_(symbol)), void **out, FERRY_SYMBOL_ symbol) \
    X(cudaMemset2D, (to, pitch, value, width, height), void *to, size_t pitch, int value, size_t width, \
      size_t height) \
    X(cudaMemset2DAsync, (to, pitch, value, width, height, stream), void *to, size_t pitch, int value, \
      size_t width, size_t height, cudaStream_t stream FERRY_OR_(0)) \
    X(cudaMemset3D, (to, value, extent), struct cudaPitchedPtr to, int value, struct cudaExtent extent) \
    X(cudaMemset3DAsync, (to, value, extent, stream), struct cudaPitchedPtr to, int value, struct \
      cudaExtent extent, cudaStream_t stream FERRY_OR_(0)) \
    X(cudaMallocPitch, ((void **)out, pitch, width, height), void *out, size_t *pitch, size_t width, \
      size_t height) \
    X(cudaMalloc3D, (out, extent), struct cudaPitchedPtr *out, struct cudaExtent extent) \
    X(cudaMallocAsync, ((void **)out, bytes, stream), void *out, size_t bytes, cudaStream_t stream) \
    X(cudaMallocManaged, ((void **)out, bytes, flags), void *out, size_t bytes, unsigned flags \
      FERRY_OR_(cudaMemAttachGlobal)) \
    X(cudaFreeAsync, (pointer, stream), void *pointer, cudaStream_t stream) \
    X(cudaHostRegister, (pointer, bytes, flags), void *pointer, size_t bytes, unsigned flags) \
    X(cudaHostUnregister, (pointer), void *pointer) \
    X(cudaHostGetDevicePointer, ((void **)out, pointer, flags), void *out, void *pointer, unsigned flags) \
    X(cudaPointerGetAttributes, (attributes, pointer), struct cudaPointerAttributes *attributes, const \
      void *pointer) \
    X(cudaMemGetInfo, (free_bytes, total_bytes), size_t *free_bytes, size_t *total_bytes) \
    X(cudaGetDevice, (device), int *device) \
    X(cudaDeviceGetAttribute, (value, attribute, device), int *value, enum cudaDeviceAttr attribute, int \
      device) \
    X(cudaDriverGetVersion, (version), int *version) \
    X(cudaSetDeviceFlags, (flags), unsigned flags) \
    X(cudaDeviceGetStreamPriorityRange, (least, greatest), int *least, int *greatest) \
    X(cudaStreamCreateWithPriority, (out, flags, priority), cudaStream_t *out, unsigned flags, int \
      priority) \
    X(cudaStreamQuery, (stream), cudaStream_t stream) \
    X(cudaStreamWaitEvent, (stream, event, flags), cudaStream_t stream, cudaEvent_t event, unsigned flags \
      FERRY_OR_(0)) \
    X(cudaStreamAddCallback, (stream, function, data, flags), cudaStream_t stream, cudaStreamCallback_t \
      function, void *data, unsigned flags) \
    X(cudaLaunchHostFunc, (stream, function, data), cudaStream_t stream, cudaHostFn_t function, void \
      *data) \
    X(cudaEventCreateWithFlags, (out, flags), cudaEvent_t *out, unsigned flags FERRY_OR_(0)) \
    X(cudaEventDestroy, (event), cudaEvent_t event) \
    X(cudaEventRecord, (event, stream), cudaEvent_t event, cudaStream_t stream FERRY_OR_(0)) \
    X(cudaEventSynchronize, (event), cudaEvent_t event) \
    X(cudaEventQuery, (event), cudaEvent_t event) \
    X(cudaEventElapsedTime, (milliseconds, start, end), float *milliseconds, cudaEvent_t start, \
      cudaEvent_t end) \
    X(cudaStreamBeginCapture, (stream, mode), cudaStream_t stream, enum cudaStreamCaptureMode mode) \
    X(cudaStreamEndCapture, (stream, out), cudaStream_t stream, cudaGraph_t *out) \
    X(cudaStreamIsCapturing, (stream, status), cudaStream_t stream, enum cudaStreamCaptureStatus *status) \
    X(cudaGraphCreate, (out, flags), cudaGraph_t *out, unsigned flags) \
    X(cudaGraphClone, (out, graph), cudaGraph_t *out, cudaGraph_t graph) \
    X(cudaGraphDestroy, (graph), cudaGraph_t graph) \
    X(cudaGraphGetNodes, (graph, nodes, count), cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) \
    X(cudaGraphAddEmptyNode, (out, graph, after, count), cudaGraphNode_t *out, cudaGraph_t graph, const \
      cudaGraphNode_t *after, size_t count) \
    X(cudaGraphAddMemcpyNode, (out, graph, after, count, copy), cudaGraphNode_t *out, cudaGraph_t graph, \
      const cudaGraphNode_t *after, size_t count, const struct cudaMemcpy3DParms *copy) \
    X(cudaGraphAddMemcpyNode1D, (out, graph, after, count, to, from, bytes, kind), cudaGraphNode_t *out, \
      cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, void *to, const void *from, size_t \
      bytes, enum cudaMemcpyKind kind) \
    X(cudaGraphAddMemsetNode, (out, graph, after, count, set), cudaGraphNode_t *out, cudaGraph_t graph, \
      const cudaGraphNode_t *after, size_t count, const struct cudaMemsetParams *set) \
    X(cudaGraphAddHostNode, (out, graph, after, count, call), cudaGraphNode_t *out, cudaGraph_t graph, \
      const cudaGraphNode_t *after, size_t count, const struct cudaHostNodeParams *call) \
    X(cudaGraphAddChildGraphNode, (out, graph, after, count, child), cudaGraphNode_t *out, cudaGraph_t \
      graph, const cudaGraphNode_t *after, size_t count, cudaGraph_t child) \
    X(cudaGraphInstantiateWithFlags, (out, graph, flags), cudaGraphExec_t *out, cudaGraph_t graph, \
      unsigned long long flags) \
    X(cudaGraphExecUpdate, (exec, graph, result), cudaGraphExec_t exec, cudaGraph_t graph, \
      cudaGraphExecUpdateResultInfo *result)
/* clang-format on */

/* First each function's type, as C has it. */
#define FERRY_SYMBOL_ const void *
#define FERRY_OR_(value)
#define FERRY_TYPE_OF_(name, arguments, ...) typedef cudaError_t ferry_##name##_type_(__VA_ARGS__);
FERRY_CUDA_SIMULATED_CALLS_(FERRY_TYPE_OF_)

#ifdef __cplusplus
/* C++ has default arguments, and names a device variable by reference. */
extern "C++" {
struct ferry_cuda_variable_ {
    const void *address;
    size_t bytes;
    ferry_cuda_variable_(const void *given) : address(given), bytes(0)
    {
    }
    template <class T>
    ferry_cuda_variable_(const T &variable)
        : address((const void *)__builtin_addressof(variable)), bytes(sizeof(T))
    {
    }
};
}

/* The simulator cannot tell a variable's size from its address. */
static inline const void *ferry_cuda_address_(ferry_cuda_variable_ symbol)
{
    if (symbol.bytes)
        (void)ferry_cuda_set_(FERRY_SITE, FERRY_CUDA_VARIABLE_, (void *)symbol.address, 0, symbol.bytes,
                              NULL);
    return symbol.address;
}
#undef FERRY_SYMBOL_
#undef FERRY_OR_
#define FERRY_SYMBOL_ ferry_cuda_variable_
#define FERRY_OR_(value) = value
#define FERRY_ADDRESS_(symbol) ferry_cuda_address_(symbol)
#else
#define FERRY_ADDRESS_(symbol) symbol
#endif

/* Then ferry_NAME_, which calls the simulator's function or CUDA's. */
#define FERRY_EITHER_(name, arguments, ...)                                                       \
    static inline cudaError_t ferry_##name##_(ferry_site site, __VA_ARGS__)                       \
    {                                                                                             \
        ferry_##name##_type_ *simulated = (ferry_##name##_type_ *)ferry_cuda_enter_(site, #name); \
        return simulated ? ferry_cuda_leave_(simulated arguments) : name arguments;               \
    }
FERRY_CUDA_SIMULATED_CALLS_(FERRY_EITHER_)

#ifdef __cplusplus
static inline cudaError_t ferry_cudaMallocAsync_(ferry_site site, void *out, size_t bytes, cudaMemPool_t pool,
                                                 cudaStream_t stream)
{
    return ferry_cuda_omits_(site, FERRY_CUDA_HINT_, NULL)
               ? ferry_cudaMallocAsync_(site, out, bytes, stream)
               : cudaMallocFromPoolAsync((void **)out, bytes, pool, stream);
}
#endif

/* The simulator's cudaDeviceProp has another layout, so the members that size a launch are asked one by one.
 */
static inline cudaError_t ferry_cuda_properties_(ferry_site site, struct cudaDeviceProp *out, int device)
{
    if (!out || !ferry_cuda_omits_(site, FERRY_CUDA_HINT_, NULL))
        return cudaGetDeviceProperties(out, device);
    int shared_bytes = 0;
    const struct {
        int *member;
        enum cudaDeviceAttr attribute;
    } asked[] = {{&out->major, cudaDevAttrComputeCapabilityMajor},
                 {&out->multiProcessorCount, cudaDevAttrMultiProcessorCount},
                 {&out->warpSize, cudaDevAttrWarpSize},
                 {&out->maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock},
                 {&out->maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor},
                 {&out->maxThreadsDim[0], cudaDevAttrMaxBlockDimX},
                 {&out->maxThreadsDim[1], cudaDevAttrMaxBlockDimY},
                 {&out->maxThreadsDim[2], cudaDevAttrMaxBlockDimZ},
                 {&out->maxGridSize[0], cudaDevAttrMaxGridDimX},
                 {&out->maxGridSize[1], cudaDevAttrMaxGridDimY},
                 {&out->maxGridSize[2], cudaDevAttrMaxGridDimZ},
                 {&out->canMapHostMemory, cudaDevAttrCanMapHostMemory},
                 {&out->unifiedAddressing, cudaDevAttrUnifiedAddressing},
                 {&out->managedMemory, cudaDevAttrManagedMemory},
                 {&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlock}};
    memset(out, 0, sizeof *out);
    memcpy(out->name, "Ferry sim", sizeof "Ferry sim");
    for (size_t i = 0; i < sizeof asked / sizeof *asked; i++) {
        cudaError_t error = ferry_cudaDeviceGetAttribute_(site, asked[i].member, asked[i].attribute, device);
        if (error != cudaSuccess)
            return error;
    }
    out->sharedMemPerBlock = (size_t)shared_bytes;
    return ferry_cudaMemGetInfo_(site, NULL, &out->totalGlobalMem);
}

static inline cudaError_t ferry_cuda_peek_at_error_(ferry_site site)
{
    cudaError_t (*simulated)(void) = (cudaError_t(*)(void))ferry_cuda_enter_(site, "cudaPeekAtLastError");
    return simulated ? ferry_cuda_leave_(simulated()) : cudaPeekAtLastError();
}

static inline cudaError_t ferry_cuda_add_kernel_(ferry_site site, cudaGraphNode_t *out, cudaGraph_t graph,
                                                 const cudaGraphNode_t *after, size_t count,
                                                 const struct cudaKernelNodeParams *launch)
{
    return ferry_cuda_omits_(site, FERRY_CUDA_KERNEL_, NULL)
               ? ferry_cudaGraphAddEmptyNode_(site, out, graph, after, count)
               : cudaGraphAddKernelNode(out, graph, after, count, launch);
}

FERRY_DELETER_ cudaError_t ferry_cuda_event_destroy_(cudaEvent_t event)
{
    return ferry_cudaEventDestroy_(FERRY_SITE, event);
}

/* nvcc turns `k<<<...>>>(...)` into a call of the function that is renamed here, and launches only if that
 * returns 0. No macro reaches that call. */
#ifdef __CUDACC__
#pragma redefine_extname __cudaPushCallConfiguration ferry_cuda_configure_launch_
extern "C" unsigned ferry_cudart_configure_launch_(dim3, dim3, size_t,
                                                   cudaStream_t) __asm__("__cudaPushCallConfiguration");
extern "C" __attribute__((weak, visibility("hidden"))) unsigned
ferry_cuda_configure_launch_(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    return ferry_cuda_omits_(ferry_site_of(NULL, NULL, 0), FERRY_CUDA_KERNEL_, NULL) ||
           ferry_cudart_configure_launch_(grid, block, shared_bytes, stream);
}
#endif

/* Some of these names are macros of CUDA's, for per-thread default streams or a newer version of a call. The
 * functions above have already taken that into account. */
#undef cudaMemcpy2D
#define cudaMemcpy2D(...) ferry_cudaMemcpy2D_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpy2DAsync
#define cudaMemcpy2DAsync(...) ferry_cudaMemcpy2DAsync_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpy3D
#define cudaMemcpy3D(...) ferry_cudaMemcpy3D_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpy3DAsync
#define cudaMemcpy3DAsync(...) ferry_cudaMemcpy3DAsync_(FERRY_SITE, __VA_ARGS__)
#define cudaMemcpyPeer(...) ferry_cudaMemcpyPeer_(FERRY_SITE, __VA_ARGS__)
#define cudaMemcpyPeerAsync(...) ferry_cudaMemcpyPeerAsync_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpy3DPeer
#define cudaMemcpy3DPeer(...) ferry_cudaMemcpy3DPeer_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpy3DPeerAsync
#define cudaMemcpy3DPeerAsync(...) ferry_cudaMemcpy3DPeerAsync_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpyToSymbol
#define cudaMemcpyToSymbol(...) ferry_cudaMemcpyToSymbol_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpyToSymbolAsync
#define cudaMemcpyToSymbolAsync(...) ferry_cudaMemcpyToSymbolAsync_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpyFromSymbol
#define cudaMemcpyFromSymbol(...) ferry_cudaMemcpyFromSymbol_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemcpyFromSymbolAsync
#define cudaMemcpyFromSymbolAsync(...) ferry_cudaMemcpyFromSymbolAsync_(FERRY_SITE, __VA_ARGS__)
#define cudaGetSymbolAddress(...) ferry_cudaGetSymbolAddress_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemset2D
#define cudaMemset2D(...) ferry_cudaMemset2D_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemset2DAsync
#define cudaMemset2DAsync(...) ferry_cudaMemset2DAsync_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemset3D
#define cudaMemset3D(...) ferry_cudaMemset3D_(FERRY_SITE, __VA_ARGS__)
#undef cudaMemset3DAsync
#define cudaMemset3DAsync(...) ferry_cudaMemset3DAsync_(FERRY_SITE, __VA_ARGS__)
#define cudaMallocPitch(...) ferry_cudaMallocPitch_(FERRY_SITE, __VA_ARGS__)
#define cudaMalloc3D(...) ferry_cudaMalloc3D_(FERRY_SITE, __VA_ARGS__)
#undef cudaMallocAsync
#define cudaMallocAsync(...) ferry_cudaMallocAsync_(FERRY_SITE, __VA_ARGS__)
#undef cudaFreeAsync
#define cudaFreeAsync(...) ferry_cudaFreeAsync_(FERRY_SITE, __VA_ARGS__)
#define cudaHostRegister(...) ferry_cudaHostRegister_(FERRY_SITE, __VA_ARGS__)
#define cudaHostUnregister(...) ferry_cudaHostUnregister_(FERRY_SITE, __VA_ARGS__)
#define cudaHostGetDevicePointer(...) ferry_cudaHostGetDevicePointer_(FERRY_SITE, __VA_ARGS__)
#define cudaPointerGetAttributes(...) ferry_cudaPointerGetAttributes_(FERRY_SITE, __VA_ARGS__)
#define cudaMemGetInfo(...) ferry_cudaMemGetInfo_(FERRY_SITE, __VA_ARGS__)
#define cudaGetDevice(...) ferry_cudaGetDevice_(FERRY_SITE, __VA_ARGS__)
#define cudaDeviceGetAttribute(...) ferry_cudaDeviceGetAttribute_(FERRY_SITE, __VA_ARGS__)
#define cudaDriverGetVersion(...) ferry_cudaDriverGetVersion_(FERRY_SITE, __VA_ARGS__)
#define cudaSetDeviceFlags(...) ferry_cudaSetDeviceFlags_(FERRY_SITE, __VA_ARGS__)
#define cudaDeviceGetStreamPriorityRange(...) ferry_cudaDeviceGetStreamPriorityRange_(FERRY_SITE, __VA_ARGS__)
#define cudaStreamCreateWithPriority(...) ferry_cudaStreamCreateWithPriority_(FERRY_SITE, __VA_ARGS__)
#undef cudaStreamQuery
#define cudaStreamQuery(...) ferry_cudaStreamQuery_(FERRY_SITE, __VA_ARGS__)
#undef cudaStreamWaitEvent
#define cudaStreamWaitEvent(...) ferry_cudaStreamWaitEvent_(FERRY_SITE, __VA_ARGS__)
#undef cudaStreamAddCallback
#define cudaStreamAddCallback(...) ferry_cudaStreamAddCallback_(FERRY_SITE, __VA_ARGS__)
#undef cudaLaunchHostFunc
#define cudaLaunchHostFunc(...) ferry_cudaLaunchHostFunc_(FERRY_SITE, __VA_ARGS__)
#define cudaEventCreateWithFlags(...) ferry_cudaEventCreateWithFlags_(FERRY_SITE, __VA_ARGS__)
#undef cudaEventRecord
#define cudaEventRecord(...) ferry_cudaEventRecord_(FERRY_SITE, __VA_ARGS__)
#define cudaEventSynchronize(...) ferry_cudaEventSynchronize_(FERRY_SITE, __VA_ARGS__)
#define cudaEventQuery(...) ferry_cudaEventQuery_(FERRY_SITE, __VA_ARGS__)
#undef cudaEventElapsedTime
#define cudaEventElapsedTime(...) ferry_cudaEventElapsedTime_(FERRY_SITE, __VA_ARGS__)
#undef cudaStreamBeginCapture
#define cudaStreamBeginCapture(...) ferry_cudaStreamBeginCapture_(FERRY_SITE, __VA_ARGS__)
#undef cudaStreamEndCapture
#define cudaStreamEndCapture(...) ferry_cudaStreamEndCapture_(FERRY_SITE, __VA_ARGS__)
#undef cudaStreamIsCapturing
#define cudaStreamIsCapturing(...) ferry_cudaStreamIsCapturing_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphCreate(...) ferry_cudaGraphCreate_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphClone(...) ferry_cudaGraphClone_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphDestroy(...) ferry_cudaGraphDestroy_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphGetNodes(...) ferry_cudaGraphGetNodes_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphAddEmptyNode(...) ferry_cudaGraphAddEmptyNode_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphAddMemcpyNode(...) ferry_cudaGraphAddMemcpyNode_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphAddMemcpyNode1D(...) ferry_cudaGraphAddMemcpyNode1D_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphAddMemsetNode(...) ferry_cudaGraphAddMemsetNode_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphAddHostNode(...) ferry_cudaGraphAddHostNode_(FERRY_SITE, __VA_ARGS__)
#define cudaGraphAddChildGraphNode(...) ferry_cudaGraphAddChildGraphNode_(FERRY_SITE, __VA_ARGS__)
#undef cudaGetDeviceProperties
#define cudaGetDeviceProperties(...) ferry_cuda_properties_(FERRY_SITE, __VA_ARGS__)
#define cudaPeekAtLastError() ferry_cuda_peek_at_error_(FERRY_SITE)
#define cudaEventCreate(...) FERRY_EVENT_CREATE_(__VA_ARGS__, 0U, ~)
#define FERRY_EVENT_CREATE_(out, flags, ...) ferry_cudaEventCreateWithFlags_(FERRY_SITE, out, flags)
#define cudaEventDestroy ferry_cuda_event_destroy_
#define cudaGraphAddKernelNode(...) ferry_cuda_add_kernel_(FERRY_SITE, __VA_ARGS__)

/* Thrust declares a cudaMallocManaged of its own, so once THRUST_VERSION is defined, that name is left alone.
 */
#define FERRY_MANAGED_WITHOUT_THRUST_VERSION ~, FERRY_MALLOC_MANAGED_
#define FERRY_MALLOC_MANAGED_(...) ferry_cudaMallocManaged_(FERRY_SITE, __VA_ARGS__)
#define cudaMallocManaged(...) \
    FERRY_SECOND_(FERRY_JOIN_(FERRY_MANAGED_WITHOUT_, THRUST_VERSION), cudaMallocManaged, ~)(__VA_ARGS__)

/* Calls that only a GPU can make. A kernel is skipped, and the report says so. A hint is dropped. Anything
 * else fails, and keeps a check from passing. */
#define FERRY_GPU_ONLY_(site, function, instead, name, ...) \
    ferry_cuda_result_(ferry_cuda_omits_(site, function, #name) ? instead : (name)(__VA_ARGS__))
#define FERRY_KERNEL_ONLY_(...) FERRY_GPU_ONLY_(FERRY_SITE, FERRY_CUDA_KERNEL_, cudaSuccess, __VA_ARGS__)
#define FERRY_HINT_ONLY_(...) FERRY_GPU_ONLY_(FERRY_SITE, FERRY_CUDA_HINT_, cudaSuccess, __VA_ARGS__)
#define FERRY_UNSIMULATED_AT_(site, ...) \
    FERRY_GPU_ONLY_(site, FERRY_CUDA_UNSIMULATED_, cudaErrorNotSupported, __VA_ARGS__)
#define FERRY_UNSIMULATED_(...) FERRY_UNSIMULATED_AT_(FERRY_SITE, __VA_ARGS__)

#define cudaLaunchKernelEx(...) FERRY_KERNEL_ONLY_(cudaLaunchKernelEx, __VA_ARGS__)
#define cudaGraphExecKernelNodeSetParams(...) \
    FERRY_KERNEL_ONLY_(cudaGraphExecKernelNodeSetParams, __VA_ARGS__)
#define cudaMemAdvise(...) FERRY_HINT_ONLY_(cudaMemAdvise, __VA_ARGS__)
#define cudaFuncSetAttribute(...) FERRY_HINT_ONLY_(cudaFuncSetAttribute, __VA_ARGS__)
#define cudaFuncSetCacheConfig(...) FERRY_HINT_ONLY_(cudaFuncSetCacheConfig, __VA_ARGS__)
#define cudaDeviceSetCacheConfig(...) FERRY_HINT_ONLY_(cudaDeviceSetCacheConfig, __VA_ARGS__)
#define cudaDeviceSetLimit(...) FERRY_HINT_ONLY_(cudaDeviceSetLimit, __VA_ARGS__)
#define cudaMallocArray(...) FERRY_UNSIMULATED_(cudaMallocArray, __VA_ARGS__)
#define cudaMalloc3DArray(...) FERRY_UNSIMULATED_(cudaMalloc3DArray, __VA_ARGS__)
#define cudaMallocMipmappedArray(...) FERRY_UNSIMULATED_(cudaMallocMipmappedArray, __VA_ARGS__)
#define cudaGraphAddMemcpyNodeToSymbol(...) FERRY_UNSIMULATED_(cudaGraphAddMemcpyNodeToSymbol, __VA_ARGS__)
#define cudaGraphAddMemcpyNodeFromSymbol(...) \
    FERRY_UNSIMULATED_(cudaGraphAddMemcpyNodeFromSymbol, __VA_ARGS__)
#define cudaGraphAddDependencies(...) FERRY_UNSIMULATED_(cudaGraphAddDependencies, __VA_ARGS__)
#define cudaGraphAddNode(...) FERRY_UNSIMULATED_(cudaGraphAddNode, __VA_ARGS__)
#ifdef cudaLaunchKernel /* renamed for per-thread default streams */
#define cudaLaunchKernel_ptsz(...) FERRY_KERNEL_ONLY_(cudaLaunchKernel_ptsz, __VA_ARGS__)
#define cudaLaunchCooperativeKernel_ptsz(...) \
    FERRY_KERNEL_ONLY_(cudaLaunchCooperativeKernel_ptsz, __VA_ARGS__)
#define cudaMemPrefetchAsync_ptsz(...) FERRY_HINT_ONLY_(cudaMemPrefetchAsync_ptsz, __VA_ARGS__)
#define cudaMemcpyBatchAsync_ptsz(...) FERRY_UNSIMULATED_(cudaMemcpyBatchAsync_ptsz, __VA_ARGS__)
#define cudaMemcpy3DBatchAsync_ptsz(...) FERRY_UNSIMULATED_(cudaMemcpy3DBatchAsync_ptsz, __VA_ARGS__)
#else
#define cudaLaunchKernel(...) FERRY_KERNEL_ONLY_(cudaLaunchKernel, __VA_ARGS__)
#define cudaLaunchCooperativeKernel(...) FERRY_KERNEL_ONLY_(cudaLaunchCooperativeKernel, __VA_ARGS__)
#define cudaMemPrefetchAsync(...) FERRY_HINT_ONLY_(cudaMemPrefetchAsync, __VA_ARGS__)
#define cudaMemcpyBatchAsync(...) FERRY_UNSIMULATED_(cudaMemcpyBatchAsync, __VA_ARGS__)
#define cudaMemcpy3DBatchAsync(...) FERRY_UNSIMULATED_(cudaMemcpy3DBatchAsync, __VA_ARGS__)
#endif

#endif
