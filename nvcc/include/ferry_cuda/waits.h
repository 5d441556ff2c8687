/* How a thread waits for others: runtime/block.c chooses the next one, and the thread switches to it. */
#ifndef FERRY_CUDA_WAITS_H
#define FERRY_CUDA_WAITS_H
#pragma GCC system_header

#include "threads.h"

#define FERRY_CUDA_INLINE_ __attribute__((always_inline)) inline

namespace ferry_cuda_
{

/** A copy of the running thread's position. */
struct saved_position {
    const ferry_cuda_position_ *outer;
    uint64_t step, outer_hash;
};

FERRY_CUDA_INLINE_ saved_position here()
{
    return {ferry_cuda_this_thread_.outer, ferry_cuda_this_thread_.step, ferry_cuda_this_thread_.outer_hash};
}

FERRY_CUDA_INLINE_ void move_to(const ferry_cuda_position_ *outer, uint64_t step, uint64_t outer_hash)
{
    ferry_cuda_this_thread_.outer = outer;
    ferry_cuda_this_thread_.step = step;
    ferry_cuda_this_thread_.outer_hash = outer_hash;
}

FERRY_CUDA_INLINE_ uint64_t hash_with_step(uint64_t hash, uint64_t step)
{
    hash = (hash + step + 1) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

/** Copies the position's innermost link, and returns the hash of the whole. */
FERRY_CUDA_INLINE_ uint64_t save_position(ferry_cuda_position_ &link)
{
    link.outer = ferry_cuda_this_thread_.outer;
    link.step = ferry_cuda_this_thread_.step;
    return hash_with_step(ferry_cuda_this_thread_.outer_hash, ferry_cuda_this_thread_.step);
}

/** Returns the result of the thread's warp function, when it is chosen again. The accesses that it has passed
 * are `accesses` from then on. */
FERRY_CUDA_INLINE_ uint64_t wait_for_turn(ferry_cuda_switch_ to_next, uint64_t accesses)
{
    const saved_position saved = here();
    move_to(nullptr, 0, 0); /* the next thread may come here from another file, through a pointer */
    const ferry_cuda_waiter_ *own = (ferry_cuda_waiter_ *)ferry_cuda_switch_fiber_(to_next);
    move_to(saved.outer, saved.step, saved.outer_hash);
    ferry_cuda_this_thread_.accesses = accesses;
    return own->result;
}

FERRY_CUDA_INLINE_ uint32_t barrier(bool vote)
{
    wait_for_turn(ferry_cuda_barrier_(vote), 0);
    return ferry_cuda_this_block_.barrier_result;
}

/** A thread forgets its accesses if it waits for all the lanes that may come before it. */
FERRY_CUDA_INLINE_ uint64_t accesses_after_wait(uint32_t mask)
{
    if (mask == 0 || mask == ~0U || !ferry_cuda_this_thread_.accesses || ferry_cuda_is_whole_warp_(mask))
        return 0;
    return ferry_cuda_this_thread_.accesses;
}

inline uint64_t warp_function(ferry_cuda_exchange_ kind, uint32_t mask, uint64_t value, unsigned source)
{
    const uint64_t accesses = accesses_after_wait(mask);
    ferry_cuda_position_ position;
    const uint64_t hash = mask ? 0 : save_position(position);
    return wait_for_turn(ferry_cuda_warp_(kind, mask, value, source, mask ? nullptr : &position, hash),
                         accesses);
}

/** Wait for the lanes that are at the same position, or may yet come to it. */
FERRY_CUDA_INLINE_ void lockstep()
{
    ferry_cuda_position_ position;
    wait_for_turn(ferry_cuda_converge_(&position, save_position(position)), 0);
}

/** For the many places that seldom stop: a call is smaller, and leaves the caller its registers. */
__attribute__((noinline)) inline void call_lockstep()
{
    lockstep();
}

FERRY_CUDA_INLINE_ void sync_warp(uint32_t mask)
{
    const uint64_t accesses = accesses_after_wait(mask);
    if (mask)
        wait_for_turn(ferry_cuda_sync_warp_(mask), accesses);
    else
        call_lockstep();
}

__attribute__((noinline)) inline void spin(unsigned gpu_ns)
{
    wait_for_turn(ferry_cuda_spin_(gpu_ns), ferry_cuda_this_thread_.accesses);
}

} // namespace ferry_cuda_

#endif
