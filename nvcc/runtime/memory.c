/* Allocating, registering and freeing memory, and asking what a pointer is. */
#include "runtime/managed.h"
#include "runtime/stream.h"

enum { PITCH_ALIGNMENT = 512 };

/* All pools are sim's one allocator. Its queue runs in order, so it can hand freed memory out again at once.
 */
static struct CUmemPoolHandle_st {
    char unused;
} the_pool;

static cudaError_t allocate(void **out, size_t bytes, __typeof__(ferry_malloc_at) *allocator)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    return error_of(allocator(*simulator_callers(NULL)->frames[0], out, default_context(), bytes));
}

cudaError_t cudaMalloc(void **out, size_t bytes)
{
    return allocate(out, bytes, ferry_malloc_at);
}

cudaError_t cudaMallocHost(void **out, size_t bytes)
{
    return allocate(out, bytes, ferry_malloc_pinned_at);
}

cudaError_t cudaHostAlloc(void **out, size_t bytes, unsigned flags)
{
    (void)flags;
    return cudaMallocHost(out, bytes);
}

cudaError_t cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height)
{
    size_t bytes;
    CUDA_REQUIRE(pitch, cudaErrorInvalidValue);
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    CUDA_REQUIRE(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &bytes),
                 cudaErrorMemoryAllocation);
    return cudaMalloc(out, bytes);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *out, struct cudaExtent extent)
{
    size_t rows;
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    CUDA_REQUIRE(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    *out = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&out->ptr, &out->pitch, extent.width, rows);
}

cudaError_t cudaMallocAsync(void **out, size_t bytes, cudaStream_t stream)
{
    (void)stream;
    CUDA_TRY(cudaMalloc(out, bytes));
    simulator_mark_from_pool(*out);
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **out, size_t bytes, cudaMemPool_t pool, cudaStream_t stream)
{
    CUDA_REQUIRE(pool == &the_pool, cudaErrorInvalidValue);
    return cudaMallocAsync(out, bytes, stream);
}

static bool is_allocation(const void *pointer, memory_kind kind, bool is_registered)
{
    sim_allocation found = simulator_find_allocation(pointer);
    return found.start == pointer && found.kind == kind && found.is_registered == is_registered;
}

cudaError_t cudaFree(void *pointer)
{
    CUDA_TRY(device_ready());
    if (!pointer)
        return cudaSuccess;
    bool is_managed = is_allocation(pointer, MEMORY_MANAGED, true);
    CUDA_REQUIRE(is_managed || is_allocation(pointer, MEMORY_DEVICE, false), cudaErrorInvalidValue);
    if (!simulator_find_allocation(pointer).is_from_pool)
        CUDA_TRY(device_wait());
    simulator_free(pointer);
    if (is_managed)
        managed_free(pointer);
    return cudaSuccess;
}

/* A graph uses its memory again at each launch, so what a capture frees stays allocated. */
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    enum cudaStreamCaptureStatus status;
    CUDA_TRY(cudaStreamIsCapturing(stream, &status));
    CUDA_REQUIRE(!pointer || is_allocation(pointer, MEMORY_DEVICE, false), cudaErrorInvalidValue);
    if (pointer && status == cudaStreamCaptureStatusNone)
        simulator_free(pointer);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *pointer)
{
    CUDA_TRY(device_ready());
    if (!pointer)
        return cudaSuccess;
    CUDA_REQUIRE(is_allocation(pointer, MEMORY_PINNED, false), cudaErrorInvalidValue);
    CUDA_TRY(device_wait());
    simulator_free(pointer);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    (void)flags;
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(pointer && bytes > 0, cudaErrorInvalidValue);
    CUDA_REQUIRE(simulator_find_allocation(pointer).kind == MEMORY_PAGEABLE &&
                     simulator_find_allocation((char *)pointer + bytes - 1).kind == MEMORY_PAGEABLE,
                 cudaErrorHostMemoryAlreadyRegistered);
    return error_of(simulator_register_memory(default_context(), MEMORY_PINNED, pointer, bytes));
}

cudaError_t cudaHostUnregister(void *pointer)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(pointer && is_allocation(pointer, MEMORY_PINNED, true), cudaErrorHostMemoryNotRegistered);
    simulator_free(pointer);
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **out, void *pointer, unsigned flags)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out && flags == 0 && simulator_find_allocation(pointer).kind == MEMORY_PINNED,
                 cudaErrorInvalidValue);
    *out = pointer;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    static const enum cudaMemoryType types[] = {[MEMORY_PAGEABLE] = cudaMemoryTypeUnregistered,
                                                [MEMORY_PINNED] = cudaMemoryTypeHost,
                                                [MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [MEMORY_MANAGED] = cudaMemoryTypeManaged};
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(attributes, cudaErrorInvalidValue);
    memory_kind kind = simulator_find_allocation(pointer).kind;
    *attributes =
        (struct cudaPointerAttributes){.type = types[kind],
                                       .device = kind == MEMORY_PAGEABLE ? cudaInvalidDeviceId : 0,
                                       .devicePointer = kind == MEMORY_PAGEABLE ? NULL : (void *)pointer,
                                       .hostPointer = kind == MEMORY_DEVICE ? NULL : (void *)pointer};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    CUDA_REQUIRE(pool, cudaErrorInvalidValue);
    *pool = &the_pool;
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    CUDA_REQUIRE(properties, cudaErrorInvalidValue);
    return cudaDeviceGetDefaultMemPool(pool, properties->location.id);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    CUDA_REQUIRE(pool == &the_pool, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool)
{
    CUDA_REQUIRE(pool == &the_pool, cudaErrorInvalidValue);
    return cudaSetDevice(device);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    (void)attribute;
    CUDA_REQUIRE(pool == &the_pool && value, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes)
{
    (void)bytes;
    CUDA_REQUIRE(pool == &the_pool, cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t check_managed(const void *pointer, int device)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(simulator_find_allocation(pointer).kind == MEMORY_MANAGED, cudaErrorInvalidValue);
    CUDA_REQUIRE(device == 0 || device == cudaCpuDeviceId, cudaErrorInvalidDevice);
    return cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device, cudaStream_t stream)
{
    ferry_context *ctx;
    CUDA_TRY(check_managed(pointer, device));
    CUDA_TRY(stream_context(&ctx, stream));
    managed_move(pointer, bytes, device == 0 ? FERRY_TO_DEVICE : FERRY_TO_HOST);
    return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, enum cudaMemoryAdvise advice, int device)
{
    (void)bytes;
    CUDA_TRY(check_managed(pointer, advice <= cudaMemAdviseUnsetReadMostly ? 0 : device));
    note_add("sim ignores cudaMemAdvise, so a GPU may move less managed memory than the ledger has.");
    return cudaSuccess;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes, unsigned flags)
{
    (void)stream, (void)bytes, (void)flags;
    return check_managed(pointer, 0);
}
