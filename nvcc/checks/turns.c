/* A host thread holds the launch's turn_lock while it runs blocks, and gives it up only where its block waits
 * for others. Helpers that the team has called wait for it meanwhile. */
#include "checks/turns.h"

#include "checks/unwritten.h"

struct paused_block {
    checker *of;
    block_order order;
};

void checker_settle(checker *in, unsigned rank)
{
    races_settle(in);
    unwritten_settle(in, rank);
    in->has_deferred_work = in->probing.count > 0;
}

/* False if the launch is no longer checked. */
static bool take_turn(checker *in)
{
    pthread_mutex_lock(&in->turn_lock);
    running_checker = in;
    if (in->is_cut_short)
        checker_leave();
    return running_checker;
}

/* The block that has paused before may go on using its vector clocks. */
void checker_enter(const kernel_launch *launch)
{
    ferry_cuda_this_block_.polls = ferry_cuda_this_block_.talks_to_host = false;
    if (launch->checker && take_turn(launch->checker))
        memset(running_checker->block.warps, 0, sizeof running_checker->block.warps);
}

void checker_leave(void)
{
    checker *in = running_checker;
    if (!in)
        return;
    checker_settle(in, UINT_MAX);
    in->latest_store = (byte_range){0};
    in->polls |= ferry_cuda_this_block_.polls;
    in->talks_to_host |= ferry_cuda_this_block_.talks_to_host;
    running_checker = NULL;
    pthread_mutex_unlock(&in->turn_lock);
}

void checker_cut_short(checker *in)
{
    in->is_cut_short = true;
    in->probing.count = 0;
    if (in->launch->plain_threads)
        __atomic_store_n(&in->launch->threads, in->launch->plain_threads, __ATOMIC_RELAXED);
    checker_leave();
}

/* The host and other launches may go on too, and neither they nor this launch know of the other's stores. */
paused_block *checker_pause(void)
{
    checker *in = running_checker;
    paused_block *paused = in ? malloc(sizeof *paused) : NULL;
    if (paused) {
        in->has_paused = true;
        allocations_assume_written(allocations_now());
        *paused = (paused_block){.of = in, .order = in->block};
        checker_leave();
    } else if (in) {
        checker_cut_short(in);
    }
    return paused;
}

void checker_resume(paused_block *const *paused)
{
    if (*paused && take_turn((*paused)->of)) {
        running_checker->block = (*paused)->order;
        order_begin_turn(running_checker);
    }
    free(*paused);
}

/* The address still has the lower lane's value. */
void checker_note_joint_store(const void *target, const void *address, size_t bytes)
{
    checker *in = running_checker;
    checker_settle(in, running_rank());
    checker_keep_lockstep(threadIdx);
    in->joint_store.stand_in = target;
    in->joint_store.address = address;
    in->joint_store.hash_before = hash_of_bytes(address, bytes);
}
