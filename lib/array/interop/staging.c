/* Staging an array for MPI: choosing between its own memory, a packed buffer on the device and a pinned one
 * on the host, and reusing those buffers. */
#include "array/interop/mpi_interface.h"

#include "array/copy.h"
#include "array/elementwise.h"
#include "base/settings.h"
#include "device/queue/submit.h"
#include "profile/check/budget_check.h"
#include "profile/ledger/state.h"

#include <stdlib.h>

enum { MIN_BUFFER_BYTES = 4096, MAX_DOUBLED_BYTES = 64 << 20 };

struct staging_buffer {
    ferry_array *array;
    unsigned use;
    storage *buffer; /* pinned, or packed on the device; NULL if MPI uses the array's own memory */
    bool is_exposed;
};

static bool has_setting;
static uint64_t wanted_kind;

static void read_setting(void)
{
    has_setting = setting_text(SETTING_CUDA_AWARE_MPI) != NULL;
    wanted_kind = budget_wanted_condition(CONDITION_MPI, MPI_IS_STAGED);
}

/* Whether MPI is given device memory. `sim` imitates the MPI that the budget was recorded with, so that a run
 * in CI has the same ledger as one in production. */
static bool reaches_device(const ferry_context *ctx, bool is_cuda_aware)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!ctx->backend->is_device)
        return true;
    pthread_once(&once, read_setting);
    if (has_setting || ctx->backend->is_simulated)
        is_cuda_aware = wanted_kind == MPI_IS_CUDA_AWARE;
    budget_note_condition(CONDITION_MPI, is_cuda_aware ? MPI_IS_CUDA_AWARE : MPI_IS_STAGED);
    if (is_cuda_aware)
        ledger_note_aware_mpi();
    return is_cuda_aware;
}

static void release_buffers(ferry_context *ctx)
{
    for (size_t i = 0; i < ctx->staging_buffers.count; i++)
        storage_release(ctx->staging_buffers.items[i]);
    free(ctx->staging_buffers.items);
}

/* Take the smallest spare buffer that fits, or allocate one. Buffers that are too small are kept, because
 * freeing pinned memory would wait for the device. Sizes grow geometrically, which bounds their total. */
static ferry_status take_buffer(ferry_site site, storage **out, ferry_context *ctx, memory_kind kind,
                                size_t bytes)
{
    storage **best = NULL;
    for (storage **spare = ctx->staging_buffers.items; spare < LIST_END(&ctx->staging_buffers); spare++)
        if ((*spare)->kind == kind && (*spare)->bytes >= bytes && (!best || (*spare)->bytes < (*best)->bytes))
            best = spare;
    if (best) {
        *out = *best;
        *best = ctx->staging_buffers.items[--ctx->staging_buffers.count];
        return FERRY_OK;
    }
    context_on_close(ctx, release_buffers);
    size_t room = MIN_BUFFER_BYTES;
    while (room < bytes)
        room += room < MAX_DOUBLED_BYTES ? room : room / 4;
    return storage_allocate_temporary(site, out, ctx, kind, room);
}

static ferry_status repack(ferry_site site, const staging_buffer *staged, bool packs)
{
    ferry_array packed = array_shaped_like(staged->array, staged->array);
    packed.block = staged->buffer;
    packed.data = staged->buffer->memory;
    const ferry_array *to = packs ? &packed : staged->array, *from = packs ? staged->array : &packed;
    static built_in_region regions[] = {KERNEL_REGION("unpack"), KERNEL_REGION("pack")};
    OPERATION_IN(op, site, &regions[packs]);
    TRY(operation_uses(&op, to, USE_WRITE, "the array"));
    TRY(operation_uses(&op, from, USE_READ, "the array"));
    return elementwise_convert(&op, to, from);
}

/* Even an array that MPI only writes needs the wait: queued kernels may still read its old values. */
static ferry_status stage_on_device(ferry_site site, staging_buffer *staged)
{
    ferry_context *ctx = array_context(staged->array);
    if (!array_is_packed(staged->array))
        TRY(take_buffer(site, &staged->buffer, ctx, MEMORY_DEVICE, array_bytes(staged->array)));
    if (staged->buffer && (staged->use & STAGING_READS))
        TRY(repack(site, staged, true));
    if (!staged->buffer)
        TRY(submit_use(staged->array->block, ctx, staged->use & STAGING_WRITES));
    if (ctx->backend->is_device && (staged->buffer || !(staged->use & STAGING_AFTER_WAIT)))
        TRY(submit_wait(site, FERRY_REASON_MPI, ctx, false));
    if (ctx->backend->is_simulated)
        TRY(ctx->backend->ops->expose(true));
    staged->is_exposed = ctx->backend->is_simulated;
    return FERRY_OK;
}

static ferry_status stage_on_host(ferry_site site, staging_buffer *staged)
{
    TRY(take_buffer(site, &staged->buffer, array_context(staged->array), MEMORY_PINNED,
                    array_bytes(staged->array)));
    if (!(staged->use & STAGING_READS))
        return FERRY_OK;
    return array_download(site, FERRY_REASON_MPI, staged->buffer->memory, staged->array);
}

ferry_status staging_begin(ferry_site site, staging_buffer **out, void **data, const ferry_array *array,
                           unsigned use, bool is_cuda_aware)
{
    *out = NULL;
    const ferry_context *ctx = array_context(array);
    TRY(capture_allows_blocking(ctx, "a message"));
    REQUIRE(!array->count, "a counted view has no size that the host knows: lend a slice of its array");
    staging_buffer *staged = calloc(1, sizeof *staged);
    REQUIRE_MEMORY(staged);
    staged->use = use;
    ferry_status status = array_new_handle(&staged->array, array);
    if (status == FERRY_OK && array_size(array) > 0)
        status =
            reaches_device(ctx, is_cuda_aware) ? stage_on_device(site, staged) : stage_on_host(site, staged);
    if (status != FERRY_OK) {
        (void)staging_end(site, staged, false);
        return status;
    }
    *data = staged->buffer ? staged->buffer->memory : array->data;
    *out = staged;
    return FERRY_OK;
}

/* The upload blocks, so the buffer is free again when it returns. */
ferry_status staging_end(ferry_site site, staging_buffer *staged, bool copies_back)
{
    if (!staged)
        return FERRY_OK;
    ferry_status status = FERRY_OK;
    if (staged->is_exposed)
        status = array_context(staged->array)->backend->ops->expose(false);
    storage *buffer = staged->buffer;
    bool has_new_values = buffer && copies_back && (staged->use & STAGING_WRITES);
    if (has_new_values && buffer->kind == MEMORY_PINNED)
        status = array_upload(site, FERRY_REASON_MPI, staged->array, buffer->memory);
    else if (has_new_values)
        status = repack(site, staged, false);
    if (buffer && !LIST_ADD(&buffer->ctx->staging_buffers, buffer))
        storage_release(buffer);
    ferry_release(staged->array);
    free(staged);
    return status;
}

ferry_status staging_download(ferry_site site, void *to, const ferry_array *from, bool is_cuda_aware)
{
    (void)reaches_device(array_context(from),
                         is_cuda_aware); /* a report must know, though no row may leave */
    return array_download(site, FERRY_REASON_MPI, to, from);
}
