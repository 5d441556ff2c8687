/* Waiting for a whole device, and resetting it. Its streams, events and graphs are not visited: each has a
 * device_owner, which the reset makes stale. */
#include "runtime/managed.h"
#include "runtime/module.h"
#include "runtime/peer.h"
#include "runtime/stream.h"

cudaError_t cudaDeviceSynchronize(void)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_device_wait());
    return error_of(simulator_synchronize_explicitly(default_context(), WAIT_FOR_DEVICE));
}

/* A pool's memory outlives a reset, and a device variable is given its first value instead. */
static bool is_freed_by_reset(const sim_allocation *memory, int device)
{
    bool is_variable =
        (memory->is_registered && memory->kind == MEMORY_DEVICE) || managed_is_variable(memory->start);
    return memory->device == device && !memory->is_from_pool && !is_variable;
}

static cudaError_t free_memory(int device)
{
    SCOPED(list_free) sim_allocations all = {0};
    CUDA_REQUIRE(simulator_list_allocations(&all) == FERRY_OK, cudaErrorMemoryAllocation);
    for (const sim_allocation *each = all.items; each < LIST_END(&all); each++) {
        if (!is_freed_by_reset(each, device))
            continue;
        simulator_free(each->start);
        if (each->kind == MEMORY_MANAGED)
            managed_free(each->start);
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    CUDA_TRY(check_not_in_host_function());
    int device = simulator_current_device();
    CUDA_TRY(device_check_number(device));
    (void)simulator_synchronize(default_context(), WAIT_FOR_DEVICE_UNCOUNTED);
    capture_drop_all(device);
    CUDA_TRY(free_memory(device));
    simulator_count_reset(default_context());
    module_reset(device);
    peer_forget(device);
    device_restore_settings();
    device_reset_failure();
    return cudaSuccess;
}
