/* Runs user kernels and routines on the host. */
#include "host/kernels.h"

/* An item's cost is unknown. In deciding whether to use threads, an item counts as this many elements. */
enum { ELEMENTS_PER_ITEM = 16 };

static void run_share(const kernel_call *call, range share)
{
    call->user.kernel->host(call->arguments, share.first, share.last);
}

static void run_in_order(const kernel_call *call, int64_t items)
{
    for (int64_t i = 0; i < items; i++) {
        int64_t item = call->user.order == ITEMS_ASCENDING ? i : items - 1 - i;
        run_share(call, (range){.first = item, .last = item + 1});
    }
}

void host_user(const kernel_call *call)
{
    int64_t items = call->user.kernel->form == FERRY_BODY_ ? live_rows(call->user.size) : 1;
    if (call->user.order != ITEMS_IN_PARALLEL)
        run_in_order(call, items);
    else
        host_for(run_share, call, items, min64(items, INT32_MAX) * ELEMENTS_PER_ITEM);
}

void host_routine(const kernel_call *call)
{
    call->routine.host(call->arguments);
}
