/* The blocks that are allocated, in a tree by their address. */
#include "profile/transfer/allocations.h"

#include "base/clock.h"
#include "profile/analysis/timeline.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/state.h"
#include "profile/region/stack.h"
#include "profile/transfer/counters.h"

#include <search.h>

typedef struct {
    const void *address;
    uint64_t pool_bytes; /* 0 unless it is from a pool */
    row_number row;      /* 0 if it did not count */
} live_block;

/* Under ledger_lock. */
static void *live_blocks;
static uint64_t pool_bytes, peak_pool_bytes;

static _Thread_local bool is_freeing;
static _Thread_local row_number freed_row;

static int by_address(const void *left, const void *right)
{
    ORDER_BY((uintptr_t)((const live_block *)left)->address, (uintptr_t)((const live_block *)right)->address);
    return 0;
}

/* Under ledger_lock. Returns the block's row. */
static row_number forget(const void *address)
{
    live_block **found = tfind(&(live_block){.address = address}, &live_blocks, by_address);
    if (!found)
        return 0;
    live_block *block = *found;
    row_number row = block->row;
    pool_bytes -= block->pool_bytes;
    (void)tdelete(block, &live_blocks, by_address);
    free(block);
    return row;
}

/* Without memory to remember it, a block counts as freed. */
static void remember(live_block added)
{
    LOCKED(&ledger_lock);
    (void)forget(added.address); /* a reset of the device frees memory unseen */
    live_block *block = malloc(sizeof *block);
    if (!block)
        return;
    *block = added;
    if (!tsearch(block, &live_blocks, by_address)) {
        free(block);
        return;
    }
    pool_bytes += added.pool_bytes;
    peak_pool_bytes = max_of(peak_pool_bytes, pool_bytes);
}

static bool must_pool_grow(uint64_t bytes)
{
    LOCKED(&ledger_lock);
    return pool_bytes + bytes > peak_pool_bytes;
}

void allocation_record(const allocation_call *made)
{
    uint64_t waited_ticks = made->start_ticks ? clock_ticks_since(made->start_ticks) : 0;
    const call_stack *callers = !made->callers && keeps_callers ? callers_of(made->site) : made->callers;
    live_block block = {.address = made->address, .pool_bytes = made->is_from_pool ? made->bytes : 0};
    if (!made->is_from_pool || must_pool_grow(made->bytes))
        block.row = ledger_record(&(ledger_entry){.site = made->site,
                                                  .callers = callers,
                                                  .path = region_open_path(),
                                                  .kind = KIND_ALLOCATION,
                                                  .reason = made->reason,
                                                  .count = 1,
                                                  .bytes = made->bytes,
                                                  .waited_ticks = waited_ticks});
    remember(block);
    uint64_t end_ticks = made->start_ticks + waited_ticks;
    if (made->start_ticks && timeline_is_on())
        timeline_add_call((timeline_span){.start = (int64_t)made->start_ticks,
                                          .end = (int64_t)end_ticks,
                                          .own_before = made->overhead_ticks,
                                          .own_after = (uint32_t)clock_ticks_since(end_ticks),
                                          .row = block.row},
                          0);
}

void allocation_note_free(const void *address)
{
    LOCKED(&ledger_lock);
    (void)forget(address);
}

bool allocation_begin_free(const void *address)
{
    LOCKED(&ledger_lock);
    bool was_freeing = is_freeing;
    freed_row = forget(address);
    is_freeing = true;
    return was_freeing;
}

void allocation_end_free(const bool *was_freeing)
{
    is_freeing = *was_freeing;
}

bool allocation_is_being_freed(row_number *allocated_by)
{
    *allocated_by = is_freeing ? freed_row : 0;
    return is_freeing;
}

typedef LIST(uint64_t) counts_by_row;

static void count_block(const void *node, VISIT when, void *data)
{
    const live_block *block = *(live_block *const *)node;
    counts_by_row *counts = data;
    if ((when == postorder || when == leaf) && block->row < counts->capacity)
        counts->items[block->row]++;
}

ferry_status allocations_count_unfreed(transfer_rows *rows)
{
    SCOPED(list_free) counts_by_row counts = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&counts, rows->count + 1));
    twalk_r(live_blocks, count_block, &counts);
    for (ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        row->facts.unfreed = counts.items[row->number];
    return FERRY_OK;
}

static void detach_block(const void *node, VISIT when, int depth)
{
    (void)when, (void)depth;
    (*(live_block *const *)node)->row = 0;
}

void allocations_reset(void)
{
    twalk(live_blocks, detach_block);
}
