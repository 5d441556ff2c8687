/* The list of a context's idle blocks, in order of size. Any thread may release an array, so device_lock
 * guards it. */
#include "device/context/pool.h"

#include <string.h>

enum { MIN_BLOCK_BYTES = 256 };

size_t pool_block_bytes(size_t bytes)
{
    if (bytes <= MIN_BLOCK_BYTES)
        return MIN_BLOCK_BYTES;
    size_t unit = (size_t)1 << (63 - __builtin_clzll(bytes) - 3);
    return (bytes + unit - 1) / unit * unit;
}

/* The place of the first block of at most `bytes`. Large blocks come first, since small ones come and go most
 * often. */
static size_t first_within(const ferry_context *ctx, size_t bytes)
{
    return PARTITION_POINT(i, 0, ctx->pool.count, ctx->pool.items[i]->bytes > bytes);
}

bool pool_add(storage *block)
{
    ferry_context *ctx = block->ctx;
    LOCKED(&device_lock);
    if (!LIST_RESERVE(&ctx->pool, ctx->pool.count + 1))
        return false;
    size_t place = first_within(ctx, block->bytes - 1);
    memmove(&ctx->pool.items[place + 1], &ctx->pool.items[place],
            (ctx->pool.count++ - place) * sizeof(storage *));
    ctx->pool.items[place] = block;
    return true;
}

storage *pool_remove(ferry_context *ctx, size_t least, size_t most)
{
    LOCKED(&device_lock);
    size_t after = first_within(ctx, least - 1);
    if (after == 0 || ctx->pool.items[after - 1]->bytes > most)
        return NULL;
    storage *block = ctx->pool.items[after - 1];
    memmove(&ctx->pool.items[after - 1], &ctx->pool.items[after],
            (ctx->pool.count-- - after) * sizeof(storage *));
    return block;
}
