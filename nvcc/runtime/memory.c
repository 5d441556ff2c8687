/* Allocating, registering and freeing memory, and asking what a pointer is. */
#include "runtime/advice.h"
#include "runtime/managed.h"
#include "runtime/pool.h"
#include "runtime/stream.h"
#include "runtime/stream_memory.h"

#include <ferry/array.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PITCH_ALIGNMENT = 512 };

static size_t free_bytes_of(int device)
{
    ferry_memory_usage usage = {.size = sizeof usage};
    (void)ferry_get_memory_usage(&usage, device_context(device));
    size_t total = device_memory_bytes();
    return total > usage.bytes ? total - usage.bytes : 0;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    CUDA_TRY(device_ready());
    if (total_bytes)
        *total_bytes = device_memory_bytes();
    if (free_bytes)
        *free_bytes = free_bytes_of(simulator_current_device());
    return cudaSuccess;
}

/* The devices share one allocator, which would let one of them take the memory of the others. */
static bool has_room(int device, memory_kind kind, size_t bytes)
{
    if (kind == MEMORY_PINNED)
        return bytes / (size_t)sysconf(_SC_PAGESIZE) < (size_t)sysconf(_SC_PHYS_PAGES);
    if (bytes > free_bytes_of(device))
        ferry_trim_pool(device_context(device));
    return bytes <= free_bytes_of(device);
}

/* As in CUDA, the pointer is NULL after any failure, and no bytes need no working device. */
static cudaError_t allocate(void **out, size_t bytes, memory_kind kind, int device, bool is_from_pool)
{
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = NULL;
    if (bytes == 0)
        return device_check_number(device);
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(has_room(device, kind, bytes), cudaErrorMemoryAllocation);
    if (kind == MEMORY_PINNED)
        simulator_expect_polling();
    return error_of(simulator_allocate(out, device_context(device), kind, bytes, is_from_pool));
}

static cudaError_t allocate_at_once(void **out, size_t bytes, memory_kind kind)
{
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = NULL;
    if (bytes > 0)
        CUDA_TRY(capture_check_unsafe_call());
    return allocate(out, bytes, kind, simulator_current_device(), false);
}

cudaError_t cudaMalloc(void **out, size_t bytes)
{
    return allocate_at_once(out, bytes, MEMORY_DEVICE);
}

cudaError_t cudaMallocHost(void **out, size_t bytes)
{
    return allocate_at_once(out, bytes, MEMORY_PINNED);
}

cudaError_t cudaHostAlloc(void **out, size_t bytes, unsigned flags)
{
    unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    if (out)
        *out = NULL;
    CUDA_REQUIRE(bytes == 0 || !(flags & ~known), cudaErrorInvalidValue);
    return cudaMallocHost(out, bytes);
}

cudaError_t cudaMallocManaged(void **out, size_t bytes, unsigned flags)
{
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = NULL;
    if (bytes == 0)
        return cudaSuccess;
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, cudaErrorInvalidValue);
    CUDA_REQUIRE(bytes < SIZE_MAX / 2, cudaErrorMemoryAllocation);
    CUDA_TRY(capture_check_unsafe_call());
    char *start = managed_allocate(bytes);
    CUDA_REQUIRE(start, cudaErrorMemoryAllocation);
    advice_forget(start, bytes);
    *out = start;
    return error_of(simulator_register_memory(default_context(), MEMORY_MANAGED, start, bytes));
}

cudaError_t cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height)
{
    size_t bytes;
    CUDA_REQUIRE(out && pitch, cudaErrorInvalidValue);
    *out = NULL;
    *pitch = height == 0 ? 0 : (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    CUDA_REQUIRE(height == 0 || *pitch >= width, cudaErrorInvalidValue);
    CUDA_REQUIRE(!__builtin_mul_overflow(*pitch, height, &bytes), cudaErrorMemoryAllocation);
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

cudaError_t cudaMallocFromPoolAsync(void **out, size_t bytes, cudaMemPool_t pool, cudaStream_t stream)
{
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = NULL;
    CUDA_TRY(stream_memory_check(stream));
    CUDA_REQUIRE(pool, cudaErrorInvalidValue);
    CUDA_REQUIRE(!pool->max_bytes || bytes <= pool->max_bytes, cudaErrorMemoryAllocation);
    CUDA_TRY(allocate(out, bytes, pool->is_on_host ? MEMORY_PINNED : MEMORY_DEVICE, pool->device, true));
    simulator_mark_from_pool(*out);
    return stream_memory_allocated(*out, stream);
}

cudaError_t cudaMallocAsync(void **out, size_t bytes, cudaStream_t stream)
{
    struct stream on;
    CUDA_TRY(stream_describe(&on, stream));
    return cudaMallocFromPoolAsync(out, bytes, pool_of_device(on.owner.device), stream);
}

static bool is_allocation(const void *pointer, memory_kind kind, bool is_registered)
{
    sim_allocation found = simulator_find_allocation(pointer);
    return found.start == pointer && found.kind == kind && found.is_registered == is_registered;
}

static bool is_from_device_or_pool(const void *pointer)
{
    sim_allocation found = simulator_find_allocation(pointer);
    return found.start == pointer &&
           (found.is_from_pool || (found.kind == MEMORY_DEVICE && !found.is_registered));
}

static cudaError_t record_free(const void *pointer, bool waits)
{
    return error_of(simulator_record_free(pointer, waits ? default_context() : NULL));
}

cudaError_t cudaFree(void *pointer)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_unsafe_call());
    if (!pointer)
        return cudaSuccess;
    bool is_managed = is_allocation(pointer, MEMORY_MANAGED, true) && !managed_is_variable(pointer);
    CUDA_REQUIRE(is_managed || is_from_device_or_pool(pointer), cudaErrorInvalidValue);
    CUDA_TRY(record_free(pointer, !simulator_find_allocation(pointer).is_from_pool));
    CUDA_TRY(stream_memory_free_now(pointer));
    if (is_managed)
        managed_free(pointer);
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    CUDA_TRY(stream_memory_check(stream));
    CUDA_REQUIRE(!is_allocation(pointer, MEMORY_MANAGED, true), cudaErrorNotSupported);
    CUDA_REQUIRE(!pointer || is_from_device_or_pool(pointer), cudaErrorInvalidValue);
    CUDA_TRY(record_free(pointer, false));
    return pointer ? stream_memory_free(pointer, stream) : cudaSuccess;
}

cudaError_t cudaFreeHost(void *pointer)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_unsafe_call());
    if (!pointer)
        return cudaSuccess;
    CUDA_REQUIRE(is_allocation(pointer, MEMORY_PINNED, false), cudaErrorInvalidValue);
    CUDA_TRY(record_free(pointer, true));
    return stream_memory_free_now(pointer);
}

static bool is_mapped(char *start, size_t bytes)
{
    size_t before = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    return bytes < UINTPTR_MAX / 2 && msync(start - before, before + bytes, MS_ASYNC) == 0;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_REQUIRE(pointer && bytes > 0 && flags < 2 * cudaHostRegisterReadOnly && is_mapped(pointer, bytes),
                 cudaErrorInvalidValue);
    sim_allocation other = simulator_find_overlap(pointer, bytes),
                   at_start = simulator_find_allocation(pointer);
    CUDA_REQUIRE(other.kind != MEMORY_PINNED || !other.is_registered, cudaErrorHostMemoryAlreadyRegistered);
    CUDA_REQUIRE(!other.start && at_start.kind == MEMORY_PAGEABLE && !at_start.is_unallocated,
                 cudaErrorInvalidValue);
    return error_of(simulator_register_memory(default_context(), MEMORY_PINNED, pointer, bytes));
}

cudaError_t cudaHostUnregister(void *pointer)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_REQUIRE(pointer, cudaErrorInvalidValue);
    CUDA_REQUIRE(simulator_find_allocation(pointer).kind != MEMORY_PAGEABLE,
                 cudaErrorHostMemoryNotRegistered);
    CUDA_REQUIRE(is_allocation(pointer, MEMORY_PINNED, true), cudaErrorInvalidValue);
    (void)simulator_synchronize(default_context(), WAIT_FOR_DEVICE_UNCOUNTED);
    simulator_free(pointer);
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **out, void *pointer, unsigned flags)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out && pointer, cudaErrorInvalidValue);
    *out = NULL;
    CUDA_REQUIRE(flags == 0 && simulator_find_allocation(pointer).kind == MEMORY_PINNED,
                 cudaErrorInvalidValue);
    *out = pointer;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    CUDA_TRY(check_not_in_host_function());
    static const enum cudaMemoryType types[] = {[MEMORY_PAGEABLE] = cudaMemoryTypeUnregistered,
                                                [MEMORY_PINNED] = cudaMemoryTypeHost,
                                                [MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [MEMORY_MANAGED] = cudaMemoryTypeManaged};
    CUDA_TRY(device_check_number(0));
    CUDA_REQUIRE(attributes, cudaErrorInvalidValue);
    sim_allocation found = simulator_find_allocation(pointer);
    memory_kind kind = found.kind;
    if (kind == MEMORY_DEVICE && found.is_registered) /* a variable, which has one address on all devices */
        found.device = simulator_current_device();
    *attributes =
        (struct cudaPointerAttributes){.type = types[kind],
                                       .device = kind == MEMORY_PAGEABLE ? cudaInvalidDeviceId : found.device,
                                       .devicePointer = kind == MEMORY_PAGEABLE ? NULL : (void *)pointer,
                                       .hostPointer = kind == MEMORY_DEVICE ? NULL : (void *)pointer};
    return cudaSuccess;
}

static cudaError_t check_managed(const void *pointer, size_t bytes)
{
    CUDA_TRY(device_ready());
    sim_allocation found = simulator_find_allocation(pointer);
    CUDA_REQUIRE(found.kind == MEMORY_MANAGED && bytes > 0 &&
                     bytes <= found.bytes - (size_t)((const char *)pointer - found.start),
                 cudaErrorInvalidValue);
    return cudaSuccess;
}

static bool is_location(int device)
{
    return device >= cudaCpuDeviceId && device < device_count();
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device, cudaStream_t stream)
{
    ferry_context *ctx;
    CUDA_TRY(check_managed(pointer, bytes));
    CUDA_REQUIRE(is_location(device), cudaErrorInvalidDevice);
    CUDA_TRY(stream_context(&ctx, stream));
    managed_prefetch(pointer, bytes, device == cudaCpuDeviceId ? FERRY_TO_HOST : FERRY_TO_DEVICE);
    return advice_note_prefetch(pointer, bytes, device);
}

cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, enum cudaMemoryAdvise advice, int device)
{
    bool names_location = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    CUDA_TRY(check_managed(pointer, bytes));
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_REQUIRE(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy &&
                     (!names_location || is_location(device)),
                 cudaErrorInvalidValue);
    note_add("sim ignores cudaMemAdvise, so a GPU may move less managed memory than the ledger has.");
    return advice_note(pointer, bytes, advice, device);
}

/* It takes a whole allocation, and cannot tie that to the legacy stream alone. */
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes, unsigned flags)
{
    struct stream on;
    ferry_context *ctx;
    CUDA_TRY(check_managed(pointer, 1));
    CUDA_TRY(stream_context(&ctx, stream));
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_TRY(stream_describe(&on, stream));
    sim_allocation found = simulator_find_allocation(pointer);
    CUDA_REQUIRE(found.start == pointer && (bytes == 0 || bytes == found.bytes), cudaErrorInvalidValue);
    CUDA_REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                     (flags == cudaMemAttachSingle && on.handle),
                 cudaErrorInvalidValue);
    return cudaSuccess;
}
