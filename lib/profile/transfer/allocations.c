/* An allocation's entry in the ledger and the timeline, and the free that a thread is making. */
#include "profile/transfer/allocations.h"

#include "base/clock.h"
#include "profile/analysis/timeline.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/live_blocks.h"
#include "profile/ledger/state.h"
#include "profile/region/stack.h"
#include "profile/transfer/counters.h"

static _Thread_local bool is_freeing;
static _Thread_local row_number freed_row;

static void remember(live_block added)
{
    LOCKED(&ledger_lock);
    live_blocks_add(added);
}

static bool must_pool_grow(uint64_t bytes)
{
    LOCKED(&ledger_lock);
    return live_blocks_pass_peak(bytes);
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
    (void)live_blocks_remove(address);
}

bool allocation_begin_free(const void *address)
{
    LOCKED(&ledger_lock);
    bool was_freeing = is_freeing;
    freed_row = live_blocks_remove(address);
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
