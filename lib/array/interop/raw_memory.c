/* The calls of <ferry/memory.h> that allocate, copy, set and wrap memory by raw pointers. */
#include "array/elementwise.h"
#include "array/pointer.h"
#include "device/interop/shared_context.h"
#include "device/queue/submit.h"

#include <ferry/memory.h>
#include <string.h>

static ferry_status allocate(ferry_site site, void **out, ferry_context *ctx, memory_kind kind, size_t bytes)
{
    REQUIRE_OUTPUT(out, "pointer");
    REQUIRE(ctx, "the context is NULL");
    if (bytes == 0)
        return FERRY_OK;
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_allocate(site, &block, ctx, kind, bytes));
    TRY(pointer_register(block));
    *out = block->memory;
    return FERRY_OK;
}

ferry_status ferry_malloc_at(ferry_site site, void **out, ferry_context *ctx, size_t bytes)
{
    return allocate(site, out, ctx, MEMORY_DEVICE, bytes);
}

ferry_status ferry_malloc_pinned_at(ferry_site site, void **out, ferry_context *ctx, size_t bytes)
{
    return allocate(site, out, ctx, MEMORY_PINNED, bytes);
}

ferry_status ferry_free_at(ferry_site site, void *pointer)
{
    if (!pointer)
        return FERRY_OK;
    SCOPED(storage_release_scoped) storage *block = pointer_find(pointer);
    REQUIRE(block && block->memory == pointer,
            "%p did not come from ferry_malloc or ferry_malloc_pinned, or was freed", pointer);
    /* Pinned memory is freed after a wait. If a guard forbids that wait, the memory stays allocated; any
     * other error is returned after freeing it. */
    if (block->kind == MEMORY_PINNED)
        TRY(capture_allows_blocking(block->ctx, "freeing pinned memory"));
    ferry_status waited =
        block->kind == MEMORY_PINNED ? submit_wait(site, FERRY_REASON_USER, block->ctx, true) : FERRY_OK;
    if (waited != FERRY_ERR_FORBIDDEN)
        pointer_unregister(block);
    return waited;
}

static ferry_status copy(ferry_site site, copy_call call, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    if (call.bytes == 0)
        return FERRY_OK;
    memory_kind to, from;
    TRY(pointer_use(&to, ctx, call.to, call.bytes, "the destination"));
    TRY(pointer_use(&from, ctx, call.from, call.bytes, "the source"));
    if (call.to == call.from)
        return FERRY_OK;
    uintptr_t first = (uintptr_t)call.to, second = (uintptr_t)call.from;
    REQUIRE((first < second ? second - first : first - second) >= call.bytes,
            "the source and the destination overlap");
    transfer_request request = transfer_of_pointers(call, to, from);
    request.site = site;
    request.reason = FERRY_REASON_USER;
    return submit_transfer(ctx, &request);
}

ferry_status ferry_memcpy_at(ferry_site site, void *dst, const void *src, size_t bytes, ferry_context *ctx)
{
    return copy(site, (copy_call){.to = dst, .from = src, .bytes = bytes, .blocking = true}, ctx);
}

ferry_status ferry_memcpy_async_at(ferry_site site, void *dst, const void *src, size_t bytes,
                                   ferry_context *ctx)
{
    return copy(site, (copy_call){.to = dst, .from = src, .bytes = bytes}, ctx);
}

static ferry_status require_device_memory(ferry_context *ctx, const void *pointer, size_t bytes)
{
    memory_kind kind;
    TRY(pointer_use(&kind, ctx, pointer, bytes, "the memory"));
    REQUIRE(kind >= MEMORY_DEVICE || !ctx->backend->is_device,
            "%p is host memory, not memory of the %s device", pointer, ctx->backend->name);
    return FERRY_OK;
}

ferry_status ferry_memset_at(ferry_site site, void *dst, int value, size_t bytes, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    if (bytes == 0)
        return FERRY_OK;
    TRY(capture_allows_work(ctx));
    TRY(require_device_memory(ctx, dst, bytes));
    ferry_dtype type = ((uintptr_t)dst | bytes) % sizeof(uint64_t) ? FERRY_U8 : FERRY_U64;
    ferry_array words;
    TRY(array_describe(&words, type, 1, (int64_t[]){(int64_t)bytes / element_bytes(type)}));
    words.data = dst;
    LOCKED(&shared_context_lock);
    OPERATION(op, site, "memset");
    operation_runs_on(&op, ctx);
    op.bytes = bytes;
    return elementwise_launch(&op, FUNCTION_FILL, type, &words,
                              &(elementwise_input){.value = UINT64_MAX / UINT8_MAX * (uint8_t)value}, 1);
}

void *ferry_array_data(const ferry_array *a)
{
    (void)submit_lend(a->block, array_context(a), true); /* a device's failure shows at the next wait */
    return a->data;
}

/* No two indices may address the same element: each axis's stride must exceed the span of all the axes with
 * smaller strides. */
static bool has_distinct_elements(const ferry_array *a)
{
    for (int d = 0; d < a->ndim; d++) {
        int64_t inside = 0, reach;
        for (int e = 0; e < a->ndim; e++) {
            if (a->strides[e] == INT64_MIN ||
                __builtin_mul_overflow(llabs(a->strides[e]), a->shape[e] - 1, &reach) ||
                reach > INT64_MAX / 128)
                return false;
            inside += e != d && llabs(a->strides[e]) <= llabs(a->strides[d]) ? reach : 0;
        }
        if (a->shape[d] > 1 && llabs(a->strides[d]) <= inside)
            return false;
    }
    return true;
}

ferry_status ferry_wrap(ferry_array **out, ferry_context *ctx, ferry_dtype dtype, int ndim,
                        const int64_t *shape, const int64_t *strides, void *data)
{
    REQUIRE_OUTPUT(out, "array");
    REQUIRE(ctx, "the context is NULL");
    ferry_array array;
    TRY(array_describe(&array, dtype, ndim, shape));
    array.data = data;
    if (array_size(&array) > 0) {
        if (strides)
            memcpy(array.strides, strides, (size_t)ndim * sizeof *strides);
        REQUIRE(has_distinct_elements(&array), "the strides make elements of %s overlap, or overflow",
                label_array(&array).string);
        REQUIRE((uintptr_t)data % (uintptr_t)element_bytes(part_type(dtype)) == 0, "%p is not aligned for %s",
                data, dtype_name(dtype));
        range bytes = array_byte_range(&array);
        TRY(require_device_memory(ctx, data ? array.data + (bytes.first - (intptr_t)data) : NULL,
                                  (size_t)(bytes.last - bytes.first)));
    }
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_borrow(&block, ctx, data, array_bytes(&array)));
    array.block = block;
    return array_new_handle(out, &array);
}
