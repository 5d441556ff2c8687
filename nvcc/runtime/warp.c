/* Letting a group of a warp's lanes go on together.
 *
 * Some lanes wait for no mask, but for whichever lanes come with them: at __activemask, or to stay in
 * lockstep. When no lane of their warp is ready, those that are earliest in the program go on, since the
 * others may yet be joined by them. ferry_cuda/lockstep.h keeps each thread's position for that. */
#include "runtime/warp.h"

#include "checks/checks.h"

static uint32_t lanes_with_value(const warp *in, uint32_t among, uint64_t value)
{
    uint32_t found = 0;
    for (uint32_t left = among; left; left &= left - 1)
        if (in->operands[__builtin_ctz(left)].value == value)
            found |= left & -left;
    return found;
}

/* A lane that is not there reads as 0. */
static void give_results(const warp *in, uint32_t group)
{
    uint32_t ballot = 0;
    bool has_ballot = false;
    for (uint32_t left = group; left; left &= left - 1) {
        const lane_operands *own = &in->operands[__builtin_ctz(left)];
        uint64_t result = 0;
        if (own->kind == FERRY_CUDA_SHUFFLE_) {
            if (group >> own->source & 1)
                result = in->operands[own->source].value;
        } else if (own->kind == FERRY_CUDA_MATCH_) {
            result = lanes_with_value(in, group, own->value);
        } else {
            if (!has_ballot)
                ballot = group & ~lanes_with_value(in, group, 0);
            has_ballot = true;
            result = ballot;
        }
        in->lanes[__builtin_ctz(left)].waiter.result = result;
    }
}

static void exchange(warp *in, uint32_t group)
{
    if (group & in->has_value)
        give_results(in, group & in->has_value);
    in->exchanging &= ~group;
    in->converging &= ~group;
    in->narrow &= ~group;
    in->has_value &= ~group;
    in->ready |= group;
    ferry_cuda_this_block_.stores = 0;
}

void warp_exchange_if_complete(warp *in, int lane)
{
    uint32_t group = in->live;
    if (in->narrow >> lane & 1)
        group &= in->operands[lane].mask;
    if (group & ~in->exchanging || (group & ~in->narrow && group != in->live))
        return;
    for (uint32_t left = group & in->narrow; left; left &= left - 1)
        if ((in->operands[__builtin_ctz(left)].mask & in->live) != group)
            return;
    if (running_checker)
        checker_synchronise_lanes(in, group);
    exchange(in, group);
}

/* The call or loop around a position of the thread on that fiber, or NULL. Without -rdc each file keeps
 * positions by itself, so after a call through a pointer into another file, a chain may lead to the stack of
 * another thread. It ends there. AddressSanitizer moves variables off the stack. */
static const ferry_cuda_position_ *position_outside(const ferry_cuda_position_ *inner, const fiber *on)
{
    return fiber_holds(on, inner->outer) || fibers_are_sanitized() ? inner->outer : NULL;
}

static size_t depth_of(const warp *in, int lane)
{
    size_t depth = 0;
    for (const ferry_cuda_position_ *each = in->operands[lane].position; each;
         each = position_outside(each, in->lanes[lane].on))
        depth++;
    return depth;
}

/* Negative if `first` comes earlier in the program. The outermost call or loop in which they differ decides,
 * and if there is none, the lane that is less deep is earlier. */
static int compare_positions(const warp *in, int first, int second)
{
    const ferry_cuda_position_ *a = in->operands[first].position, *b = in->operands[second].position;
    const fiber *a_on = in->lanes[first].on, *b_on = in->lanes[second].on;
    size_t a_depth = depth_of(in, first), b_depth = depth_of(in, second);
    int order = (a_depth > b_depth) - (a_depth < b_depth);
    for (; a_depth > b_depth; a_depth--)
        a = position_outside(a, a_on);
    for (; b_depth > a_depth; b_depth--)
        b = position_outside(b, b_on);
    for (; a && b; a = position_outside(a, a_on), b = position_outside(b, b_on))
        if (a->step != b->step)
            order = a->step < b->step ? -1 : 1;
    return order;
}

/* __threadfence stops here. The lanes share one of the host's threads, so one fence does for them all. */
void warp_converge(warp *in)
{
    uint32_t group = in->converging & -in->converging;
    for (uint32_t left = in->converging & ~group; left; left &= left - 1) {
        int lane = __builtin_ctz(left), earliest = __builtin_ctz(group);
        if (in->operands[lane].position_hash == in->operands[earliest].position_hash)
            group |= left & -left;
        else if (compare_positions(in, lane, earliest) < 0)
            group = left & -left;
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (running_checker)
        checker_keep_lockstep(in->lanes[0].index);
    exchange(in, group);
}
