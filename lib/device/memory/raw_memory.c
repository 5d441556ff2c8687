/* The calls of <ferry/memory.h> that allocate, copy and set memory by raw pointers. */
#include "device/memory/raw_memory.h"

#include "device/memory/pointer.h"
#include "device/memory/shared_context.h"
#include "device/queue/submit.h"
#include "profile/region/stack.h"
#include "profile/transfer/allocations.h"

#include <ferry/memory.h>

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
    ferry_status waited = FERRY_OK;
    if (block->kind == MEMORY_PINNED) {
        TRY(capture_allows_blocking(block->ctx, "freeing pinned memory"));
        FREEING(pointer);
        waited = submit_wait(site, FERRY_REASON_USER, block->ctx, true);
    }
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

/* The kernel stores whole words where the address and the size allow that. */
ferry_status raw_memory_set(ferry_site site, void *dst, int value, size_t bytes, ferry_context *ctx,
                            memory_kind least)
{
    static built_in_region setting = {.name = "ferry.kernel.memset", .tag = "ferry.kernel"};
    if (bytes == 0)
        return FERRY_OK;
    TRY(capture_allows_work(ctx));
    TRY(pointer_require(least, ctx, dst, bytes));
    SCOPED(storage_release_scoped) storage *block = least == MEMORY_PINNED ? pointer_find(dst) : NULL;
    touched_range set = {dst, bytes, ACCESS_WRITE, block ? block->kind : MEMORY_DEVICE};
    footprint touches = {.ranges = {.items = &set, .count = 1}, .is_complete = true};
    bool is_aligned = ((uintptr_t)dst | bytes) % sizeof(uint64_t) == 0;
    kernel_call fill = kernel_call_elementwise(FUNCTION_FILL, is_aligned ? FERRY_U64 : FERRY_U8, dst, bytes);
    fill.elementwise.operands[1].value = UINT64_MAX / UINT8_MAX * (uint8_t)value;
    launch_request request = {.site = site,
                              .name = "memset",
                              .region = built_in_handle(&setting),
                              .bytes = bytes,
                              .touches = &touches,
                              .is_memset = true};
    LOCKED(&shared_context_lock);
    IN_REGION(request.region);
    return submit_launch(ctx, &fill, &request);
}

ferry_status ferry_memset_at(ferry_site site, void *dst, int value, size_t bytes, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    return raw_memory_set(site, dst, value, bytes, ctx, MEMORY_DEVICE);
}
