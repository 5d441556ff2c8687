#include "interop/staging.h"

#include "array/copy.h"
#include "queue/submit.h"
#include "array/elementwise.h"
#include "base/settings.h"
#include "ledger/budget_check.h"

#include <stdlib.h>

struct loan {
    ferry_array *array;
    unsigned use;
    storage
        *buffer; /* pinned, or for a strided array on the device; NULL if the array's own memory is lent */
    bool is_exposed;
};

static mpi_kind chosen_kind;

static void read_setting(void)
{
    if (setting_text(SETTING_CUDA_AWARE_MPI))
        chosen_kind = setting_or(SETTING_CUDA_AWARE_MPI, false) ? MPI_IS_CUDA_AWARE : MPI_IS_STAGED;
}

/* `sim` plays the MPI that the budget was recorded with, so that CI sees the ledger of production. */
static bool reaches_device(const ferry_context *ctx, bool is_cuda_aware)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!ctx->backend->is_device)
        return true;
    pthread_once(&once, read_setting);
    if (chosen_kind || ctx->backend->expose)
        is_cuda_aware = (chosen_kind ? chosen_kind : budget_in_force()->mpi) == MPI_IS_CUDA_AWARE;
    budget_note_mpi(is_cuda_aware ? MPI_IS_CUDA_AWARE : MPI_IS_STAGED);
    return is_cuda_aware;
}

/* The smallest that fits. One that is too small is kept: freeing pinned memory would wait for the device, and
 * with sizes that double, all of them together are less than the largest. */
static ferry_status take_buffer(ferry_site site, storage **out, ferry_context *ctx, memory_kind kind,
                                size_t bytes)
{
    storage **best = NULL;
    for (storage **spare = ctx->spare_buffers.items; spare < LIST_END(&ctx->spare_buffers); spare++)
        if ((*spare)->kind == kind && (*spare)->bytes >= bytes && (!best || (*spare)->bytes < (*best)->bytes))
            best = spare;
    if (best) {
        *out = *best;
        *best = ctx->spare_buffers.items[--ctx->spare_buffers.count];
        return FERRY_OK;
    }
    size_t room = 4096;
    while (room < bytes)
        room += room < 64 << 20 ? room : room / 4;
    return storage_allocate_temporary(site, out, ctx, kind, room);
}

static ferry_status repack(ferry_site site, const loan *lent, bool packs)
{
    ferry_array packed = array_shaped_like(lent->array, lent->array);
    packed.block = lent->buffer;
    packed.data = lent->buffer->memory;
    const ferry_array *to = packs ? &packed : lent->array, *from = packs ? lent->array : &packed;
    static built_in_region regions[] = {KERNEL_REGION("unpack"), KERNEL_REGION("pack")};
    OPERATION_IN(op, site, &regions[packs]);
    TRY(operation_uses(&op, to, USE_WRITE, "the array"));
    TRY(operation_uses(&op, from, USE_READ, "the array"));
    return map_convert(&op, to, from);
}

/* Also what is only written must be waited for: queued work may still use its old values. */
static ferry_status lend_on_device(ferry_site site, loan *lent)
{
    ferry_context *ctx = array_context(lent->array);
    if (!array_is_packed(lent->array))
        TRY(take_buffer(site, &lent->buffer, ctx, MEMORY_DEVICE, array_bytes(lent->array)));
    if (lent->buffer && (lent->use & LOAN_READS))
        TRY(repack(site, lent, true));
    if (!lent->buffer)
        TRY(storage_use(lent->array->block, ctx, lent->use & LOAN_WRITES));
    if (ctx->backend->is_device && (lent->buffer || !(lent->use & LOAN_FOLLOWS_WAIT)))
        TRY(transfer_wait(site, FERRY_REASON_MPI, ctx, false));
    if (ctx->backend->expose)
        TRY(ctx->backend->expose(true));
    lent->is_exposed = ctx->backend->expose != NULL;
    return FERRY_OK;
}

static ferry_status lend_on_host(ferry_site site, loan *lent)
{
    TRY(take_buffer(site, &lent->buffer, array_context(lent->array), MEMORY_PINNED,
                    array_bytes(lent->array)));
    return lent->use & LOAN_READS ? array_download(site, FERRY_REASON_MPI, lent->buffer->memory, lent->array)
                                  : FERRY_OK;
}

ferry_status loan_begin(ferry_site site, loan **out, void **data, const ferry_array *array, unsigned use,
                        bool is_cuda_aware)
{
    *out = NULL;
    const ferry_context *ctx = array_context(array);
    TRY(capture_allows_blocking(ctx, "a message"));
    REQUIRE(!array->count, "a counted view has no size that the host knows: lend a slice of its array");
    loan *lent = calloc(1, sizeof *lent);
    REQUIRE_MEMORY(lent);
    lent->use = use;
    ferry_status status = array_share(&lent->array, array);
    if (status == FERRY_OK && array_size(array) > 0)
        status = reaches_device(ctx, is_cuda_aware) ? lend_on_device(site, lent) : lend_on_host(site, lent);
    if (status != FERRY_OK) {
        (void)loan_end(site, lent, false);
        return status;
    }
    *data = lent->buffer ? lent->buffer->memory : array->data;
    *out = lent;
    return FERRY_OK;
}

/* The upload blocks, so the buffer is free again when it returns. */
ferry_status loan_end(ferry_site site, loan *lent, bool keeps)
{
    if (!lent)
        return FERRY_OK;
    ferry_status status = lent->is_exposed ? array_context(lent->array)->backend->expose(false) : FERRY_OK;
    storage *buffer = lent->buffer;
    if (buffer && keeps && (lent->use & LOAN_WRITES))
        status = buffer->kind == MEMORY_PINNED
                     ? array_upload(site, FERRY_REASON_MPI, lent->array, buffer->memory)
                     : repack(site, lent, false);
    if (buffer && !LIST_ADD(&buffer->ctx->spare_buffers, buffer))
        storage_release(buffer);
    ferry_release(lent->array);
    free(lent);
    return status;
}
