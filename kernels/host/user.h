/* The parts of running a user's kernel on the host: user.c drives the program's loop, user_reduce.c keeps the
 * lanes of its reductions, and user_deposit.c keeps each thread's copies of its deposits. */
#ifndef KERNELS_HOST_USER_H
#define KERNELS_HOST_USER_H

#include "common/user_parameters.h"
#include "host/kernels.h"

/** What one thread's items contribute to one reduction, within a span. */
typedef struct {
    _Alignas(64) accumulator totals[LANES];
    int64_t items[LANES];
} reducer_lanes;

/* `lanes` has an element for each of the kernel's parameters. */

/** Point the reductions in a thread's `arguments` at its lanes. */
void lanes_attach(char *arguments, reducer_lanes *lanes, const ferry_kernel_ *kernel);
void lanes_reset(reducer_lanes *lanes, const ferry_kernel_ *kernel);
/** Combine the lanes into the partial results of a span. */
void lanes_reduce(const kernel_call *call, const reducer_lanes *lanes, int64_t span);
/** Combine the spans into the results. */
void reductions_finish(const kernel_call *call);

/** Decide how part `part` adds to the deposits in its `arguments`, and clear its copies of them. */
void deposits_attach(char *arguments, const kernel_call *call, int part);
/** Add all the copies to the arrays. */
void deposits_finish(const kernel_call *call);

/** The number of parts that the items would be cut into now. */
static inline int user_parts(const user_call *call, int64_t items)
{
    /* An item's cost is unknown. In deciding whether to use threads, it counts as this many elements. */
    enum { ELEMENTS_PER_ITEM = 16 };
    return call->order == ITEMS_IN_PARALLEL ? host_threads(min64(items, INT32_MAX) * ELEMENTS_PER_ITEM) : 1;
}

#endif
