/* Device memory, from a stream-ordered pool of Ferry's own. The device's default pool is left alone. A GPU
 * without pools gets cudaMalloc and cudaFree. */
#include "device/backend/cuda/module.h"

static ferry_status start_pool(cuda_device *device)
{
    if (!device->pool) {
        struct cudaMemPoolProps properties = {
            .allocType = cudaMemAllocationTypePinned,
            .location = {.type = cudaMemLocationTypeDevice, .id = device->ordinal}};
        CUDA(cudaMemPoolCreate, &device->pool, &properties);
    }
    /* Keep what was freed, or each wait would hand it back to the driver. */
    uint64_t threshold = UINT64_MAX;
    CUDA(cudaMemPoolSetAttribute, device->pool, cudaMemPoolAttrReleaseThreshold, &threshold);
    return FERRY_OK;
}

ferry_status memory_start(cuda_device *device)
{
    if (device->has_pools)
        TRY(start_pool(device));
    if (!device->tickets)
        CUDA(cudaMalloc, (void **)&device->tickets, MAX_STREAMS * sizeof *device->tickets);
    TRY(device_note_tickets(device));
    CUDA(cudaMemset, device->tickets, 0, MAX_STREAMS * sizeof *device->tickets);
    TRY(cuda_wait_for_device(device->ordinal)); /* an adopted stream may not wait for that memset */
    CUDA(cudaHostAlloc, (void **)&device->faults, MAX_STREAMS * sizeof *device->faults, cudaHostAllocMapped);
    return FERRY_OK;
}

void memory_trim(cuda_device *device)
{
    if (device->has_pools)
        (void)cudaMemPoolTrimTo(device->pool, 0);
}

ferry_status memory_allocate(void **out, backend_stream *stream, memory_kind kind, size_t bytes)
{
    ON_DEVICE(stream->device->ordinal);
    if (kind == MEMORY_PINNED)
        CUDA(cudaHostAlloc, out, bytes, cudaHostAllocPortable);
    else if (stream->device->has_pools)
        CUDA(cudaMallocFromPoolAsync, out, bytes, stream->device->pool, stream->native);
    else
        CUDA(cudaMalloc, out, bytes);
    return FERRY_OK;
}

void memory_release(backend_stream *stream, memory_kind kind, void *pointer, size_t bytes)
{
    (void)bytes;
    if (device_was_reset(stream->device->ordinal))
        return;
    ON_DEVICE(stream->device->ordinal);
    if (kind != MEMORY_PINNED && stream->device->has_pools) {
        (void)cudaFreeAsync(pointer, stream->native);
        return;
    }
    /* These calls are not in stream order. The stream already waits for every other that uses the block. */
    (void)cuda_wait(stream);
    BETWEEN_CAPTURES(stream->device);
    (void)(kind == MEMORY_PINNED ? cudaFreeHost(pointer) : cudaFree(pointer));
}
