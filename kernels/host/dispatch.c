/* Dispatches a kernel_call to its host kernel and sizes its workspace. Also has the kernel that delivers
 * timestamps. */
#include "host/kernels.h"

void host_deliver(const kernel_call *call)
{
    const deliver_call *slots = &call->deliver;
    for (uint64_t i = 0; i < slots->count; i++)
        slots->ring[(slots->first + i) % slots->ring_length] = slots->from[i];
    __atomic_store_n(slots->delivered, slots->first + slots->count, __ATOMIC_RELEASE);
}

const char *host_prepare(size_t *workspace_bytes, const kernel_call *call)
{
    *workspace_bytes = 0;
    if (call->kernel == KERNEL_SORT)
        *workspace_bytes = host_sort_workspace(&call->sort);
    if (call->kernel == KERNEL_SCATTER)
        *workspace_bytes = host_scatter_workspace(&call->scatter);
    if (call->kernel == KERNEL_USER)
        *workspace_bytes = host_user_workspace(call);
    if (call->kernel == KERNEL_FFT)
        return host_prepare_fft(workspace_bytes, call);
    return call->kernel == KERNEL_DENSE ? host_load_blas() : NULL;
}

void host_run(const kernel_call *call)
{
#define ROW(id, name) [KERNEL_##id] = host_##name,
    static void (*const kernels[])(const kernel_call *) = {KERNELS(ROW)};
    kernels[call->kernel](call);
}
