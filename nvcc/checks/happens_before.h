/* The order among a launch's threads. */
#ifndef CHECKS_HAPPENS_BEFORE_H
#define CHECKS_HAPPENS_BEFORE_H

#include "checks/checker.h"

/** The block of `in->block` runs from now on. */
void order_begin_turn(checker *in);

/* Of the running thread. */
void order_fence(checker *in);
void order_strong_store(checker *in);
void order_strong_load(checker *in, unsigned rank);

const block_summary *block_of(const checker *in, access_record access);

/** How an earlier access stands to one that the thread of this rank makes now. */
relation relation_to(const checker *in, access_record earlier, unsigned rank);

/** Whether a plain access of that thread comes after an earlier atomic, by one that it has made itself. */
bool follows_atomic(const checker *in, access_record atomic, unsigned rank, bool stores);

/** True in the commonest cases in which that is ORDERED. */
static inline bool is_plainly_ordered(const checker *in, access_record earlier, unsigned rank)
{
    return time_of(earlier) >= in->block.resumed &&
           (rank_of(earlier) == rank || time_of(earlier) < in->block.barrier);
}

#endif
