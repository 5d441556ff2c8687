/* The live blocks in a search tree. */
#include "profile/ledger/live_blocks.h"

#include "base/number.h"

#include <search.h>

static void *blocks;
static uint64_t pool_bytes, peak_pool_bytes;

static int by_address(const void *left, const void *right)
{
    ORDER_BY((uintptr_t)((const live_block *)left)->address, (uintptr_t)((const live_block *)right)->address);
    return 0;
}

row_number live_blocks_remove(const void *address)
{
    live_block **found = tfind(&(live_block){.address = address}, &blocks, by_address);
    if (!found)
        return 0;
    live_block *block = *found;
    row_number row = block->row;
    pool_bytes -= block->pool_bytes;
    (void)tdelete(block, &blocks, by_address);
    free(block);
    return row;
}

void live_blocks_add(live_block added)
{
    (void)live_blocks_remove(added.address); /* a reset of the device frees memory unseen */
    live_block *block = malloc(sizeof *block);
    if (!block)
        return;
    *block = added;
    if (!tsearch(block, &blocks, by_address)) {
        free(block);
        return;
    }
    pool_bytes += added.pool_bytes;
    peak_pool_bytes = max_of(peak_pool_bytes, pool_bytes);
}

bool live_blocks_pass_peak(uint64_t added_pool_bytes)
{
    return pool_bytes + added_pool_bytes > peak_pool_bytes;
}

typedef LIST(uint64_t) counts_by_row;

static void count_block(const void *node, VISIT when, void *data)
{
    const live_block *block = *(live_block *const *)node;
    counts_by_row *counts = data;
    if ((when == postorder || when == leaf) && block->row < counts->capacity)
        counts->items[block->row]++;
}

ferry_status live_blocks_count(transfer_rows *rows)
{
    SCOPED(list_free) counts_by_row counts = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&counts, rows->count + 1));
    twalk_r(blocks, count_block, &counts);
    for (ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        row->facts.unfreed = counts.items[row->number];
    return FERRY_OK;
}

static void detach_block(const void *node, VISIT when, int depth)
{
    (void)when, (void)depth;
    (*(live_block *const *)node)->row = 0;
}

void live_blocks_forget_rows(void)
{
    twalk(blocks, detach_block);
}
