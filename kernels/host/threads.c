/* Sharing a kernel's or a copy's work among OpenMP's threads. */
#include "host/kernels.h"

#include "base/float_traps.h"

#include <omp.h>
#include <string.h>

/* OpenMP's threads spin at the end of each share, which on a busy machine costs a time slice of some
 * milliseconds. A kernel of MIN_SPARING_ELEMENTS takes longer than that by itself. */
enum { MIN_PARALLEL_ELEMENTS = 1 << 15, MIN_SPARING_ELEMENTS = 1 << 22 };

static bool forked;
static _Thread_local bool is_sparing;

bool host_spare_threads(bool should_spare)
{
    bool was_sparing = is_sparing;
    is_sparing = should_spare;
    return was_sparing;
}

void host_after_fork(void)
{
    forked = true;
}

int host_threads(int64_t elements)
{
    if (elements < MIN_PARALLEL_ELEMENTS || (is_sparing && elements < MIN_SPARING_ELEMENTS))
        return 1;
    return forked || omp_in_parallel() ? 1 : omp_get_max_threads();
}

static void run_share(host_body *body, const kernel_call *call, range share)
{
    if (host_may_trap(call)) {
        body(call, share);
        return;
    }
    HOLD_FLOAT_TRAPS();
    body(call, share);
}

void host_for(host_body *body, const kernel_call *call, int64_t count, int64_t elements)
{
    if (count == 1 || host_threads(elements) == 1) {
        run_share(body, call, (range){.first = 0, .last = count});
        return;
    }
#pragma omp parallel
    run_share(body, call, host_share(count, omp_get_thread_num(), omp_get_num_threads()));
}

void host_copy(void *to, const void *from, size_t bytes)
{
    if (host_threads((int64_t)(bytes / 16)) == 1) {
        memcpy(to, from, bytes);
        return;
    }
#pragma omp parallel
    {
        range share = host_share((int64_t)bytes, omp_get_thread_num(), omp_get_num_threads());
        memcpy((char *)to + share.first, (const char *)from + share.first,
               (size_t)(share.last - share.first));
    }
}
