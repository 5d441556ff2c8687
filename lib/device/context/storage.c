/* Allocating and freeing blocks of memory, keeping each device's memory figures, and making streams wait for
 * each other's uses of a block. */
#include "device/context/storage.h"

#include "base/clock.h"
#include "base/site.h"
#include "base/versioned_struct.h"
#include "device/backend/sim/allocations.h"
#include "device/context/pool.h"
#include "profile/region/stack.h"
#include "profile/transfer/allocations.h"

#include <ferry/array.h>
#include <search.h>
#include <stdlib.h>

static ferry_region allocate_region;
static void *sim_blocks; /* a tsearch tree of those in sim's device memory, under device_lock */

void storage_start(void)
{
    allocate_region = region_register_built_in("ferry.alloc.allocate", "ferry.alloc");
}

static void trace_memory(const device *owner, uint64_t bytes)
{
    if (tracing_is_on && profile_is_recording())
        event_add(&(event){.type = EVENT_MEMORY,
                           .start = clock_ticks(),
                           .track = {.backend = owner->backend->name, .device = owner->ordinal},
                           .bytes = bytes});
}

static void count_allocation(device *owner, size_t bytes)
{
    __atomic_add_fetch(&owner->allocations, 1, __ATOMIC_RELAXED);
    uint64_t now = __atomic_add_fetch(&owner->bytes, bytes, __ATOMIC_RELAXED);
    region_note_memory(now);
    trace_memory(owner, now);
    uint64_t peak = __atomic_load_n(&owner->peak_bytes, __ATOMIC_RELAXED);
    while (peak < now && !__atomic_compare_exchange_n(&owner->peak_bytes, &peak, now, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED))
        continue;
}

int storage_compare_ranges(const void *first, const void *second)
{
    const storage *a = first, *b = second;
    if ((uintptr_t)a->memory < (uintptr_t)b->memory)
        return (uintptr_t)b->memory - (uintptr_t)a->memory < a->bytes ? 0 : -1;
    return (uintptr_t)a->memory - (uintptr_t)b->memory < b->bytes ? 0 : 1;
}

static bool is_on_sim(const storage *block)
{
    return block->kind == MEMORY_DEVICE && block->ctx->backend->is_simulated;
}

int storage_sim_device_at(const void *address)
{
    LOCKED(&device_lock);
    storage **found =
        tfind(&(storage){.memory = (char *)address, .bytes = 1}, &sim_blocks, storage_compare_ranges);
    return found ? (*found)->ctx->device->ordinal : -1;
}

static bool add_sim_block(const storage *block)
{
    LOCKED(&device_lock);
    return tsearch(block, &sim_blocks, storage_compare_ranges) != NULL;
}

static void remove_sim_block(const storage *block)
{
    LOCKED(&device_lock);
    (void)tdelete(block, &sim_blocks, storage_compare_ranges);
}

static void give_memory_back(const storage *block)
{
    if (is_on_sim(block))
        remove_sim_block(block);
    if (block->ctx->backend->is_simulated)
        allocations_remove(block->memory, NULL);
    if (block->is_in_ledger)
        allocation_note_free(block->memory);
    ferry_context *ctx = block->ctx;
    WITH_ORIGIN(ORIGIN_FERRY);
    ctx->backend->ops->memory.release(ctx->stream, block->kind, block->memory, block->bytes);
    if (block->kind == MEMORY_DEVICE && !block->is_internal)
        trace_memory(ctx->device, __atomic_sub_fetch(&ctx->device->bytes, block->bytes, __ATOMIC_RELAXED));
}

/* Free the pool's idle blocks whose size is from `least` to `most`. Returns whether there were any. */
static bool free_idle(ferry_context *ctx, size_t least, size_t most)
{
    bool has_freed = false;
    for (storage *block; (block = pool_remove(ctx, least, most)); has_freed = true) {
        give_memory_back(block);
        free(block->readers.items);
        free(block);
    }
    return has_freed;
}

void ferry_trim_pool(ferry_context *ctx)
{
    if (ctx)
        free_idle(ctx, 1, SIZE_MAX);
}

static void close_pool(ferry_context *ctx)
{
    ferry_trim_pool(ctx);
    free(ctx->pool.items);
}

/* Memory is taken at once even during a capture, so its region is no part of the graph. */
static ferry_status take_memory(ferry_site site, storage *block)
{
    region_recorder *recorder = region_record(NULL);
    ferry_region region = block->is_internal ? 0 : allocate_region;
    ferry_region_begin(region);
    region_note_site(region, site_intern(site));
    ferry_context *ctx = block->ctx;
    void *memory = NULL;
    WITH_ORIGIN(ORIGIN_FERRY);
    ferry_status status = ctx->backend->ops->memory.allocate(&memory, ctx->stream, block->kind, block->bytes);
    if (status == FERRY_ERR_MEMORY && !block->is_internal && free_idle(ctx, 1, SIZE_MAX))
        status = ctx->backend->ops->memory.allocate(&memory, ctx->stream, block->kind, block->bytes);
    if (status == FERRY_OK && block->kind == MEMORY_DEVICE && !block->is_internal)
        count_allocation(ctx->device, block->bytes);
    (void)ferry_region_end(region);
    region_record(recorder);
    REQUIRE_OR(status, status == FERRY_OK, "cannot allocate %s on %s, where Ferry holds %s: %s",
               label_bytes(block->bytes).string, ctx->backend->name,
               label_bytes(__atomic_load_n(&ctx->device->bytes, __ATOMIC_RELAXED)).string,
               ferry_last_error());
    block->memory = memory;
    if (ctx->backend->is_simulated)
        allocations_add(memory, block->bytes, block->kind, site.file ? site_intern(site) : NULL);
    if (is_on_sim(block) && !add_sim_block(block)) {
        give_memory_back(block);
        return OUT_OF_MEMORY();
    }
    return FERRY_OK;
}

static void record_allocation(ferry_site site, storage *block, uint64_t start_ticks)
{
    block->is_in_ledger =
        block->ctx->backend->is_device && !block->is_internal && current_origin != ORIGIN_FERRY;
    if (!block->is_in_ledger)
        return;
    allocation_record(&(allocation_call){.site = site_intern(site),
                                         .reason = FERRY_REASON_USER,
                                         .address = block->memory,
                                         .bytes = block->bytes,
                                         .start_ticks = start_ticks});
}

static ferry_status create(ferry_site site, storage **out, storage wanted)
{
    storage *block = malloc(sizeof *block);
    REQUIRE_MEMORY(block);
    *block = wanted;
    block->references = 1;
    block->device_resets = block->ctx->device->resets;
    bool needs_memory = block->bytes > 0 && !block->borrowed;
    uint64_t start_ticks = clock_ticks();
    ferry_status status = needs_memory ? take_memory(site, block) : FERRY_OK;
    if (status != FERRY_OK) {
        free(block);
        return status;
    }
    if (needs_memory)
        record_allocation(site, block, start_ticks);
    if (block->holds_context)
        context_retain(block->ctx);
    *out = block;
    return FERRY_OK;
}

ferry_status storage_allocate(ferry_site site, storage **out, ferry_context *ctx, memory_kind kind,
                              size_t bytes)
{
    return create(site, out, (storage){.bytes = bytes, .kind = kind, .ctx = ctx, .holds_context = true});
}

ferry_status storage_allocate_temporary(ferry_site site, storage **out, ferry_context *ctx, memory_kind kind,
                                        size_t bytes)
{
    return create(site, out, (storage){.bytes = bytes, .kind = kind, .ctx = ctx});
}

ferry_status storage_allocate_internal(storage **out, ferry_context *ctx, memory_kind kind, size_t bytes)
{
    return create((ferry_site){0}, out,
                  (storage){.bytes = bytes, .kind = kind, .ctx = ctx, .is_internal = true});
}

/* A block serves down to half its size. So a new block can stand in for the idle ones that are a little
 * smaller, and those are freed: an array that grows from step to step does not leave a trail of them. */
ferry_status storage_take_pooled(ferry_site site, storage **out, ferry_context *ctx, size_t bytes)
{
    if (bytes == 0)
        return storage_allocate(site, out, ctx, MEMORY_DEVICE, 0);
    size_t rounded = pool_block_bytes(bytes);
    if ((*out = pool_remove(ctx, rounded, 2 * rounded))) {
        context_retain(ctx);
        storage_retain(*out);
        (*out)->device_resets = ctx->device->resets;
        return FERRY_OK;
    }
    context_on_close(ctx, close_pool);
    free_idle(ctx, rounded - rounded / 4, rounded);
    return create(
        site, out,
        (storage){
            .bytes = rounded, .kind = MEMORY_DEVICE, .ctx = ctx, .holds_context = true, .is_pooled = true});
}

ferry_status storage_borrow(storage **out, ferry_context *ctx, void *memory, size_t bytes)
{
    return create((ferry_site){0}, out,
                  (storage){.memory = memory,
                            .bytes = bytes,
                            .kind = MEMORY_DEVICE,
                            .ctx = ctx,
                            .holds_context = true,
                            .borrowed = true});
}

storage *storage_retain(storage *block)
{
    if (block)
        __atomic_add_fetch(&block->references, 1, __ATOMIC_RELAXED);
    return block;
}

static ferry_status wait_for_readers(storage *block)
{
    if (!__atomic_load_n(&block->has_readers, __ATOMIC_ACQUIRE))
        return FERRY_OK;
    LOCKED(&device_lock);
    ferry_status status = FERRY_OK;
    while (block->readers.count > 0) {
        ferry_context *reader = block->readers.items[--block->readers.count];
        if (reader->stream && status == FERRY_OK)
            status = reader->backend->ops->stream_wait_stream(block->ctx->stream, reader->stream);
        context_release_weak(reader);
    }
    __atomic_store_n(&block->has_readers, false, __ATOMIC_RELEASE);
    return status;
}

static ferry_status add_reader(storage *block, ferry_context *reader)
{
    LOCKED(&device_lock);
    for (size_t i = block->readers.count; i-- > 0;) {
        ferry_context *known = block->readers.items[i];
        if (known == reader)
            return FERRY_OK;
        if (!known->stream) {
            block->readers.items[i] = block->readers.items[--block->readers.count];
            context_release_weak(known);
        }
    }
    TRY(reader->backend->ops->stream_wait_stream(reader->stream, block->ctx->stream));
    REQUIRE_MEMORY(LIST_ADD(&block->readers, reader));
    __atomic_add_fetch(&reader->weak_references, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&block->has_readers, true, __ATOMIC_RELEASE);
    return FERRY_OK;
}

/* sim keeps such memory until its release, but refuses it as a GPU does. */
static bool was_lost_in_reset(const storage *block)
{
    return block->device_resets != block->ctx->device->resets && block->holds_context && !block->borrowed &&
           !block->is_from_malloc_async;
}

ferry_status storage_order_access(storage *block, ferry_context *ctx, bool writes)
{
    REQUIRE_OR(FERRY_ERR_DEVICE, !was_lost_in_reset(block),
               "the program has reset the device, which destroyed this memory: call cudaDeviceReset last, or "
               "not at all");
    if (ctx != block->ctx)
        return add_reader(block, ctx);
    return writes ? wait_for_readers(block) : FERRY_OK;
}

void storage_release(storage *block)
{
    if (!block || __atomic_sub_fetch(&block->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    ferry_context *ctx = block->ctx;
    (void)wait_for_readers(block);
    if (block->on_last_release)
        block->on_last_release(block);
    else if (block->is_pooled && pool_add(block)) {
        context_release(ctx);
        return;
    }
    if (block->memory && !block->borrowed)
        give_memory_back(block);
    if (block->holds_context)
        context_release(ctx);
    free(block->readers.items);
    free(block);
}

ferry_status ferry_get_memory_usage(ferry_memory_usage *out, const ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    ferry_memory_usage usage = {.bytes = __atomic_load_n(&ctx->device->bytes, __ATOMIC_RELAXED),
                                .peak_bytes = __atomic_load_n(&ctx->device->peak_bytes, __ATOMIC_RELAXED),
                                .allocations = __atomic_load_n(&ctx->device->allocations, __ATOMIC_RELAXED)};
    return versioned_struct_write(out, &usage, sizeof usage);
}
