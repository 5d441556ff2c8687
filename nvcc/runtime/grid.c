/* Running a kernel, or a library's work that stands for one. */
#include "runtime/grid.h"

#include "checks/checks.h"
#include "runtime/block.h"
#include "runtime/module.h"
#include "runtime/output.h"
#include "runtime/peer.h"
#include "runtime/undefined.h"

/* As the one thread of a kernel. */
static void run_serial(kernel_launch *launch)
{
    threadIdx = blockIdx = (uint3){0, 0, 0};
    blockDim = gridDim = (uint3){1, 1, 1};
    ferry_cuda_this_block_.is_running = true;
    checker_enter(launch);
    if (running_checker)
        checker_begin_block();
    launch->serial(launch->arguments);
    checker_leave();
    ferry_cuda_this_block_.is_running = false;
}

void grid_run(void *launch)
{
    kernel_launch *kernel = launch;
    if (device_failure() != cudaSuccess)
        return;
    module_begin_work(kernel->device, kernel->site);
    peer_begin_kernel(kernel);
    checks_begin_run(kernel);
    if (kernel->serial)
        run_serial(kernel);
    else
        team_run(kernel, blocks_run);
    checks_end_run(kernel);
    peer_end_kernel();
    module_end_work();
    undefined_finish_kernel();
    output_flush();
}
