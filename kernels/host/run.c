#include "host/kernels.h"

#include <omp.h>
#include <string.h>

enum { MIN_PARALLEL_ELEMENTS = 1 << 15 };

static bool forked;

void host_after_fork(void)
{
    forked = true;
}

int host_threads(int64_t elements)
{
    return elements < MIN_PARALLEL_ELEMENTS || forked || omp_in_parallel() ? 1 : omp_get_max_threads();
}

void host_for(host_body *body, const kernel_call *call, int64_t count, int64_t elements)
{
    if (count == 1 || host_threads(elements) == 1) {
        body(call, (range){0, count});
        return;
    }
#pragma omp parallel
    body(call, host_share(count, omp_get_thread_num(), omp_get_num_threads()));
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

void host_deliver(const kernel_call *call)
{
    const deliver_call *stamps = &call->deliver;
    for (uint64_t i = 0; i < stamps->count; i++)
        stamps->ring[(stamps->first + i) % stamps->ring_length] = stamps->from[i];
    __atomic_store_n(stamps->delivered, stamps->first + stamps->count, __ATOMIC_RELEASE);
}

const char *host_prepare(size_t *workspace_bytes, const kernel_call *call)
{
    *workspace_bytes = 0;
    if (call->kernel == KERNEL_SORT)
        *workspace_bytes = host_sort_workspace(&call->sort);
    if (call->kernel == KERNEL_SCATTER)
        *workspace_bytes = host_scatter_workspace(&call->scatter);
    return call->kernel == KERNEL_DENSE ? host_load_blas() : NULL;
}

void host_run(const kernel_call *call)
{
#define ROW(id, name) [KERNEL_##id] = host_##name,
    static void (*const kernels[])(const kernel_call *) = {KERNELS(ROW)};
    kernels[call->kernel](call);
}
