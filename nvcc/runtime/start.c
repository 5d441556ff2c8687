/* When the library is loaded: making sim the process's device, and serving <ferry/cuda_compat.h>. */
#include "profile/check/budget_check.h"
#include "profile/observe/sources.h"
#include "runtime/host_function.h"
#include "runtime/managed.h"
#include "runtime/mpi.h"
#include "runtime/other_runtime.h"
#include "runtime/peer.h"
#include "runtime/stream.h"
#include "runtime/system_calls.h"
#include "runtime/timers.h"

#include <ferry/cuda_call.h>

static int run_header_call(const ferry_cuda_call_ *call)
{
    if (call->function == FERRY_CUDA_DEVICE_RESET_) /* which the header counts as a wait */
        (void)device_wait();
    has_per_thread_default = call->per_thread;
    int code = ferry_cudart_call_(call);
    has_per_thread_default = false;
    return code;
}

static bool take_fault(void *address, void *instruction)
{
    return peer_take_fault(address, instruction) || managed_take_fault(address, instruction);
}

static bool runs_kernel(void)
{
    return ferry_cuda_this_block_.is_running;
}

__attribute__((constructor)) static void start(void)
{
    simulator_start(&(sim_runtime){.run_header_call = run_header_call,
                                   .take_fault = take_fault,
                                   .take_device_access = mpi_take_device_access,
                                   .runs_kernel = runs_kernel,
                                   .on_long_wait = host_function_check_time,
                                   .wrapped_call_bytes = system_calls_wrapped_bytes(),
                                   .device_count = (int)budget_wanted_condition(CONDITION_DEVICES, 1)});
    takes_ranges = sources_cuda_is_simulated();
    other_runtime_report();
    mpi_start();
    if (simulator_checks_hazards())
        timers_start();
}
