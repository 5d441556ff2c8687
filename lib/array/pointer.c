/* The table of blocks from ferry_malloc and ferry_malloc_pinned, searched by address. */
#include "array/pointer.h"

#include "queue/submit.h"

#include <stdlib.h>
#include <string.h>

static LIST(storage *) allocated; /* by ferry_malloc and ferry_malloc_pinned, in order of address */

/* The number of blocks that start at or before `pointer`. Under device_lock. */
static size_t blocks_up_to(const void *pointer)
{
    size_t low = 0;
    for (size_t high = allocated.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)allocated.items[middle]->memory <= (uintptr_t)pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

storage *pointer_find(const void *pointer)
{
    LOCKED(&device_lock);
    size_t before = blocks_up_to(pointer);
    storage *block = before ? allocated.items[before - 1] : NULL;
    return block && (uintptr_t)pointer - (uintptr_t)block->memory < block->bytes ? storage_retain(block)
                                                                                 : NULL;
}

ferry_status pointer_register(storage *block)
{
    LOCKED(&device_lock);
    REQUIRE_MEMORY(LIST_RESERVE(&allocated, allocated.count + 1));
    size_t place = blocks_up_to(block->memory);
    memmove(&allocated.items[place + 1], &allocated.items[place],
            (allocated.count++ - place) * sizeof(storage *));
    allocated.items[place] = storage_retain(block);
    return FERRY_OK;
}

static bool remove_block(const storage *block)
{
    LOCKED(&device_lock);
    size_t after = blocks_up_to(block->memory);
    if (after == 0 || allocated.items[after - 1] != block)
        return false;
    memmove(&allocated.items[after - 1], &allocated.items[after],
            (allocated.count-- - after) * sizeof(storage *));
    return true;
}

void pointer_unregister(storage *block)
{
    if (remove_block(block))
        storage_release(block);
}

ferry_status pointer_use(memory_kind *kind, ferry_context *ctx, const void *pointer, size_t bytes,
                         const char *role)
{
    REQUIRE(pointer, "%s is NULL", role);
    SCOPED(storage_release_scoped) storage *block = pointer_find(pointer);
    *kind = block ? block->kind : ctx->backend->ops->locate(pointer);
    if (!block)
        return FERRY_OK;
    size_t room = block->bytes - (size_t)((const char *)pointer - block->memory);
    REQUIRE(bytes <= room, "%s has room for %zu bytes, not %zu", role, room, bytes);
    /* Always as a read: with raw pointers, ordering writes between streams is the program's task. */
    if (block->ctx->device == ctx->device)
        return submit_use(block, ctx, false);
    REQUIRE(block->kind == MEMORY_PINNED || !block->ctx->backend->is_device,
            "%s is on %s:%d, and the context on %s:%d", role, block->ctx->backend->name,
            block->ctx->device->ordinal, ctx->backend->name, ctx->device->ordinal);
    *kind = MEMORY_PAGEABLE;
    return FERRY_OK;
}
