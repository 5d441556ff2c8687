/* Happens-before within one launch. Its threads run one at a time, so a single logical clock dates all their
 * accesses. It advances at each synchronisation, and an access is ordered if it is older than one that covers
 * both threads: a barrier of the grid or of the block, or a warp function. Partial masks need a vector clock
 * for each lane.
 *
 * Flags and locks are followed coarsely. An access is released once its block has made a fence and then a
 * strong store. It is acquired by any later strong load of the other thread, or of one that has met that
 * thread since. Addresses are not matched, so this may miss a race, but reports none that a flag orders. */
#include "checks/happens_before.h"

#include "checks/report.h"
#include "checks/shadow.h"

static uint32_t advance(checker *in)
{
    if (in->now == UINT32_MAX - 1)
        lack_memory(in);
    else
        in->now++;
    return in->now;
}

void order_begin_turn(checker *in)
{
    in->block.resumed = advance(in);
    if (!LIST_ADD(&in->turns, (block_turn){.began = in->now, .block = in->block.number}))
        lack_memory(in);
}

/* The times of the block before stay, since they are older than any access of this one. */
void checker_begin_block(void)
{
    checker *in = running_checker;
    block_order *block = &in->block;
    if (!LIST_ADD(&in->blocks, (block_summary){.index = blockIdx})) {
        lack_memory(in);
        return;
    }
    block->number = (uint32_t)in->blocks.count - 1;
    order_begin_turn(in);
    block->began = in->now;
    block->fence = block->latest_acquire = block->acquire_before_barrier = 0;
    in->allowance--;
}

static void report_divergence(const checker *in, const warp *which)
{
    const thread *waiting = &which->lanes[__builtin_ctz(which->at_barrier)];
    const void *instruction = __extension__(const void *) waiting->waiter.context.resume;
    SCOPED_TEXT(what);
    text_add(&what, "is a barrier that only part of a warp reaches");
    add_index(&what, ", in block", blockIdx, in->launch->grid);
    text_add(&what, ": the other threads passed the barrier before it, and have returned");
    report_hazard(in, PROGRAM_ERROR_DIVERGENT_BARRIER, line_of_instruction(in, instruction, false), NULL,
                  &what);
}

void checker_pass_barrier(const warp *warps, int count)
{
    checker *in = running_checker;
    block_order *block = &in->block;
    for (int i = 0; i < count; i++) {
        uint32_t lanes = warps[i].at_barrier;
        if (lanes && block->barrier > block->began && block->warps[i].at_barrier != lanes &&
            !in->has_divergence) {
            in->has_divergence = true;
            report_divergence(in, &warps[i]);
        }
        block->warps[i].at_barrier = lanes;
    }
    block->barrier = advance(in);
    block->acquire_before_barrier = block->latest_acquire;
}

/* The first block to go on dates the barrier, since it then runs beyond it while the others still wait. */
void checker_pass_grid_barrier(void)
{
    checker *in = running_checker;
    if (in->block.grid_barrier == in->latest_grid_barrier)
        in->latest_grid_barrier = advance(in);
    in->block.grid_barrier = in->latest_grid_barrier;
}

static unsigned rank_of_index(uint3 index)
{
    return (index.z * blockDim.y + index.y) * blockDim.x + index.x;
}

static void merge_clocks(checker *in, warp_order *order, uint32_t lanes)
{
    if (!order->clocks && !(order->clocks = shadow_allocate(in, WARP_SIZE * sizeof *order->clocks)))
        return;
    uint32_t merged[WARP_SIZE];
    for (unsigned other = 0; other < WARP_SIZE; other++)
        merged[other] = lanes >> other & 1 ? in->now : 0;
    for (uint32_t left = lanes; left; left &= left - 1)
        for (unsigned other = 0; other < WARP_SIZE; other++)
            merged[other] = (uint32_t)max_of(merged[other], order->clocks[__builtin_ctz(left)][other]);
    for (uint32_t left = lanes; left; left &= left - 1)
        memcpy(order->clocks[__builtin_ctz(left)], merged, sizeof merged);
}

/* What one lane has acquired, those that it meets have too. */
static void share_acquires(block_order *block, unsigned first_rank, uint32_t lanes)
{
    uint32_t *acquires = &block->acquires[first_rank], latest = 0;
    for (uint32_t left = block->latest_acquire ? lanes : 0; left; left &= left - 1)
        latest = (uint32_t)max_of(latest, acquires[__builtin_ctz(left)]);
    for (uint32_t left = latest ? lanes : 0; left; left &= left - 1)
        acquires[__builtin_ctz(left)] = latest;
}

void checker_synchronise_lanes(const warp *of, uint32_t lanes)
{
    checker *in = running_checker;
    unsigned first_rank = rank_of_index(of->lanes[0].index);
    warp_order *order = &in->block.warps[first_rank / WARP_SIZE];
    (void)advance(in);
    if (lanes == of->live)
        order->synchronised = in->now;
    else
        merge_clocks(in, order, lanes);
    share_acquires(&in->block, first_rank, lanes);
}

void checker_keep_lockstep(uint3 thread)
{
    checker *in = running_checker;
    unsigned index = rank_of_index(thread) / WARP_SIZE;
    in->block.warps[index].in_lockstep = advance(in);
    share_acquires(&in->block, index * WARP_SIZE, UINT32_MAX);
}

void order_fence(checker *in)
{
    in->block.fence = advance(in);
}

void order_strong_store(checker *in)
{
    block_summary *own = &in->blocks.items[in->block.number];
    own->released = in->block.fence;
    if (in->polls || ferry_cuda_this_block_.polls)
        own->signalled = advance(in);
}

void order_strong_load(checker *in, unsigned rank)
{
    in->block.latest_acquire = in->block.acquires[rank] = in->now;
}

const block_summary *block_of(const checker *in, access_record access)
{
    size_t after = PARTITION_POINT(i, 0, in->turns.count, in->turns.items[i].began <= time_of(access));
    return &in->blocks.items[in->turns.items[after - 1].block];
}

static bool is_of_running_block(const checker *in, access_record access)
{
    if (time_of(access) >= in->block.resumed)
        return true;
    return time_of(access) >= in->block.began && block_of(in, access) == &in->blocks.items[in->block.number];
}

static relation relation_in_block(const block_order *block, access_record earlier, unsigned rank)
{
    const warp_order *order = &block->warps[rank / WARP_SIZE];
    uint32_t time = time_of(earlier);
    unsigned other = rank_of(earlier);
    if (other == rank || time < block->barrier)
        return ORDERED;
    if (other / WARP_SIZE != rank / WARP_SIZE)
        return WITHIN_BLOCK;
    if (time < order->synchronised ||
        (order->clocks && time < order->clocks[rank % WARP_SIZE][other % WARP_SIZE]))
        return ORDERED;
    return time < order->in_lockstep ? IN_LOCKSTEP : WITHIN_WARP;
}

static uint32_t latest_acquire_of(const block_order *block, unsigned rank)
{
    uint32_t own = block->acquires[rank] >= block->began ? block->acquires[rank] : 0;
    return (uint32_t)max_of(own, block->acquire_before_barrier);
}

/* The thread that takes the last ticket from a counter may reset it. After a fence, it may read it too. */
bool follows_atomic(const checker *in, access_record atomic, unsigned rank, bool stores)
{
    return time_of(atomic) <= latest_acquire_of(&in->block, rank) &&
           (stores || block_of(in, atomic)->released);
}

relation relation_to(const checker *in, access_record earlier, unsigned rank)
{
    const block_order *block = &in->block;
    uint32_t time = time_of(earlier);
    if (time < block->grid_barrier)
        return ORDERED;
    relation how = is_of_running_block(in, earlier) ? relation_in_block(block, earlier, rank) : ACROSS_BLOCKS;
    if (how == ORDERED || time >= latest_acquire_of(block, rank))
        return how;
    const block_summary *writer = block_of(in, earlier);
    if (time < writer->released)
        return ORDERED;
    return time < writer->signalled && how != IN_LOCKSTEP ? UNFENCED : how;
}

void checker_note_wrong_mask(void)
{
    const checker *in = running_checker;
    SCOPED_TEXT(what);
    text_add(&what, "calls a warp function with a mask that lacks the calling lane");
    add_running_thread(&what, in);
    report_hazard(in, PROGRAM_ERROR_UNDEFINED, line_of_instruction(in, NULL, true), NULL, &what);
}
