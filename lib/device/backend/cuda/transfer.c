/* CUDA copies. The driver stages pageable memory on one thread, at a fraction of the link's rate, so large
 * copies are staged here: all of OpenMP's threads fill one pinned buffer while another is in flight. */
#include "device/backend/cuda/module.h"

enum { STAGING_BYTES = 8 << 20, MIN_STAGED_BYTES = 4 << 20 };

static ferry_status start_staging(staging_buffers *buffers, backend_stream *stream)
{
    for (int i = 0; i < STAGING_BUFFERS; i++)
        if (!buffers->done[i])
            CUDA(cudaEventCreateWithFlags, &buffers->done[i], cudaEventDisableTiming);
    return memory_allocate((void **)&buffers->memory, stream, MEMORY_PINNED,
                           (size_t)STAGING_BUFFERS * STAGING_BYTES);
}

typedef struct {
    size_t offset, bytes;
    char *buffer;
    cudaEvent_t done;
} piece;

/* A copy is cut into at least STAGING_BUFFERS pieces, so that the smaller ones overlap too. */
static piece piece_of(const staging_buffers *buffers, const copy_call *call, size_t index)
{
    size_t step =
        (size_t)min64(STAGING_BYTES, divide_up((int64_t)call->bytes, STAGING_BUFFERS * 4096L) * 4096);
    size_t offset = index * step, slot = index % STAGING_BUFFERS;
    size_t bytes = offset < call->bytes ? (size_t)min64((int64_t)step, (int64_t)(call->bytes - offset)) : 0;
    return (piece){.offset = offset,
                   .bytes = bytes,
                   .buffer = buffers->memory + slot * STAGING_BYTES,
                   .done = buffers->done[slot]};
}

static ferry_status upload_staged(const staging_buffers *buffers, cudaStream_t stream, const copy_call *call)
{
    piece next;
    for (size_t i = 0; (next = piece_of(buffers, call, i)).bytes > 0; i++) {
        CUDA(cudaEventSynchronize, next.done);
        services->copy_on_host(next.buffer, (const char *)call->from + next.offset, next.bytes);
        CUDA(cudaMemcpyAsync, (char *)call->to + next.offset, next.buffer, next.bytes, cudaMemcpyHostToDevice,
             stream);
        CUDA(cudaEventRecord, next.done, stream);
    }
    return FERRY_OK;
}

static ferry_status request_piece(piece next, cudaStream_t stream, const copy_call *call)
{
    if (next.bytes == 0)
        return FERRY_OK;
    /* An upload on another stream may still be reading the buffer. */
    CUDA(cudaStreamWaitEvent, stream, next.done, 0);
    CUDA(cudaMemcpyAsync, next.buffer, (const char *)call->from + next.offset, next.bytes,
         cudaMemcpyDeviceToHost, stream);
    CUDA(cudaEventRecord, next.done, stream);
    return FERRY_OK;
}

static ferry_status download_staged(const staging_buffers *buffers, cudaStream_t stream,
                                    const copy_call *call)
{
    for (size_t i = 0; i < STAGING_BUFFERS; i++)
        TRY(request_piece(piece_of(buffers, call, i), stream, call));
    piece next;
    for (size_t i = 0; (next = piece_of(buffers, call, i)).bytes > 0; i++) {
        CUDA(cudaEventSynchronize, next.done);
        services->copy_on_host((char *)call->to + next.offset, next.buffer, next.bytes);
        TRY(request_piece(piece_of(buffers, call, i + STAGING_BUFFERS), stream, call));
    }
    return FERRY_OK;
}

/* False if another thread has the buffers, or there is no memory for them: the driver then stages. */
static bool copy_staged(ferry_status *status, backend_stream *stream, const copy_call *call)
{
    staging_buffers *buffers = &stream->device->buffers;
    if (pthread_mutex_trylock(&buffers->lock) != 0)
        return false;
    bool ready = buffers->memory || start_staging(buffers, stream) == FERRY_OK;
    if (ready && call->direction == FERRY_TO_DEVICE)
        *status = upload_staged(buffers, stream->native, call);
    else if (ready)
        *status = download_staged(buffers, stream->native, call);
    pthread_mutex_unlock(&buffers->lock);
    return ready;
}

ferry_status cuda_copy(backend_stream *stream, const copy_call *call, timestamps *times)
{
    ON_DEVICE(stream->device->ordinal);
    bool uploads = call->direction == FERRY_TO_DEVICE, crosses = uploads || call->direction == FERRY_TO_HOST;
    bool pageable =
        call->blocking && crosses && cuda_locate(uploads ? call->from : call->to) == MEMORY_PAGEABLE;
    TRY(launch_mark_start(stream, times));
    ferry_status status;
    if (pageable && call->bytes >= MIN_STAGED_BYTES && copy_staged(&status, stream, call))
        return status == FERRY_OK ? launch_mark_end(stream, times) : status;
    CUDA(cudaMemcpyAsync, call->to, call->from, call->bytes, cudaMemcpyDefault, stream->queue.stream);
    TRY(launch_mark_end(stream, times));
    /* Also for pageable memory, which CUDA does not promise to be done with when it returns. */
    return call->blocking ? cuda_wait(stream) : FERRY_OK;
}
