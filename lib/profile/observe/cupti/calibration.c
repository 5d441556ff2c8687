/* Measuring what CUPTI adds to launches, copies and waits on this machine, so that costs can leave it out.
 *
 * When the program has ended, four short loops run on its GPU, first watched as the program was, and then
 * with CUPTI's callbacks and records turned off. Each step of a loop launches a kernel of a fixed length, and
 * then does nothing, queues a copy, waits, or makes a blocking copy. The differences give one overhead after
 * another. */
#include "base/clock.h"
#include "base/module.h"
#include "base/notes.h"
#include "profile/analysis/timeline.h"
#include "profile/observe/cupti/library.h"

#include <string.h>

/* The kernel outlasts a step's calls, so the first two loops run at the device's pace. */
enum { KERNEL_NS = 20000, STEPS = 24, ROUNDS = 5 };

static const char probe_source[] = ".version 6.0\n"
                                   ".target sm_50\n"
                                   ".address_size 64\n"
                                   ".visible .entry " PROBE_KERNEL "(.param .u64 length) {\n"
                                   "    .reg .u64 %end, %now;\n"
                                   "    .reg .pred %is_early;\n"
                                   "    ld.param.u64 %end, [length];\n"
                                   "    mov.u64 %now, %globaltimer;\n"
                                   "    add.u64 %end, %end, %now;\n"
                                   "spin:\n"
                                   "    mov.u64 %now, %globaltimer;\n"
                                   "    setp.lt.u64 %is_early, %now, %end;\n"
                                   "    @%is_early bra spin;\n"
                                   "    ret;\n"
                                   "}\n";

// clang-format off
#define PROBE_FUNCTIONS(X) \
    X(DevicePrimaryCtxRetain) X(DevicePrimaryCtxRelease_v2) X(CtxPushCurrent_v2) X(CtxPopCurrent_v2) X(ModuleLoadData) \
    X(ModuleGetFunction) X(ModuleUnload) X(MemAlloc_v2) X(MemFree_v2) X(MemAllocHost_v2) X(MemFreeHost) X(LaunchKernel) \
    X(MemcpyDtoH_v2) X(MemcpyDtoHAsync_v2) X(StreamSynchronize)
// clang-format on

typedef struct {
    PROBE_FUNCTIONS(DRIVER_MEMBER)
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr on_device;
    void *pinned;
} probe;

typedef enum { LAUNCH_ONLY, QUEUE_COPY, WAIT, BLOCKING_COPY, LOOPS } probe_loop;

/** The nanoseconds of a step: until the host has made its calls, and until the device has finished too. */
typedef struct {
    double calls, whole;
} step_time;

/* CUPTI delivers the probe's records on any thread, but within the flush that asks for them. */
static double gaps[STEPS];
static size_t gap_count;
static uint64_t latest_end_ns;

void calibration_take_kernel(uint64_t start_ns, uint64_t end_ns)
{
    if (latest_end_ns && start_ns > latest_end_ns && gap_count < STEPS)
        gaps[gap_count++] = (double)(start_ns - latest_end_ns);
    latest_end_ns = end_ns;
}

static int compare_numbers(const void *left, const void *right)
{
    ORDER_BY(*(const double *)left, *(const double *)right);
    return 0;
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_numbers);
    return values[count / 2];
}

#define CU_TRY(call)                 \
    do {                             \
        CUresult result_ = (call);   \
        if (result_ != CUDA_SUCCESS) \
            return result_;          \
    } while (0)

static CUresult run_step(const probe *cu, probe_loop loop)
{
    uint64_t length = KERNEL_NS, value;
    CU_TRY(cu->LaunchKernel(cu->kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&length}, NULL));
    switch (loop) {
    case QUEUE_COPY: return cu->MemcpyDtoHAsync_v2(cu->pinned, cu->on_device, sizeof value, NULL);
    case WAIT: return cu->StreamSynchronize(NULL);
    case BLOCKING_COPY: return cu->MemcpyDtoH_v2(&value, cu->on_device, sizeof value);
    default: return CUDA_SUCCESS;
    }
}

static CUresult time_loops(step_time out[LOOPS], const probe *cu)
{
    for (probe_loop loop = LAUNCH_ONLY; loop < LOOPS; loop++) {
        double calls[ROUNDS], whole[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            uint64_t start = clock_ns();
            for (int step = 0; step < STEPS; step++)
                CU_TRY(run_step(cu, loop));
            calls[round] = (double)(clock_ns() - start) / STEPS;
            CU_TRY(cu->StreamSynchronize(NULL));
            whole[round] = (double)(clock_ns() - start) / STEPS;
        }
        out[loop] = (step_time){.calls = median_of(calls, ROUNDS), .whole = median_of(whole, ROUNDS)};
    }
    return CUDA_SUCCESS;
}

static timing_overheads overheads_of(const step_time watched[LOOPS], const step_time alone[LOOPS])
{
    step_time added[LOOPS];
    for (probe_loop loop = LAUNCH_ONLY; loop < LOOPS; loop++)
        added[loop] = (step_time){.calls = watched[loop].calls - alone[loop].calls,
                                  .whole = watched[loop].whole - alone[loop].whole};
    timing_overheads each = {.launch = added[LAUNCH_ONLY].calls,
                             .kernel = added[LAUNCH_ONLY].whole,
                             .kernel_gap = gap_count > 0 ? median_of(gaps, gap_count) : 0};
    each.copy_call = added[QUEUE_COPY].calls - each.launch;
    each.copy = added[QUEUE_COPY].whole - each.kernel;
    /* In these two the launch is on the critical path. The copy's call is not, since the kernel runs then. */
    each.wait = added[WAIT].whole - each.launch - each.kernel;
    each.copy_wait = added[BLOCKING_COPY].whole - each.launch - each.kernel - each.copy;
    return each;
}

static CUresult measure(probe *cu, void (*set_watching)(bool))
{
    CU_TRY(cu->ModuleLoadData(&cu->module, probe_source));
    CU_TRY(cu->ModuleGetFunction(&cu->kernel, cu->module, PROBE_KERNEL));
    CU_TRY(cu->MemAlloc_v2(&cu->on_device, sizeof(uint64_t)));
    CU_TRY(cu->MemAllocHost_v2(&cu->pinned, sizeof(uint64_t)));
    step_time watched[LOOPS], alone[LOOPS];
    CU_TRY(time_loops(watched, cu));
    set_watching(false);
    CUresult result = time_loops(alone, cu);
    set_watching(true);
    CU_TRY(result);
    timing_overheads measured = overheads_of(watched, alone);
    timeline_add_overheads(&measured);
    return CUDA_SUCCESS;
}

static CUresult measure_on(CUdevice gpu, probe *cu, void (*set_watching)(bool))
{
    CUcontext context;
    CU_TRY(cu->DevicePrimaryCtxRetain(&context, gpu));
    CUresult result = cu->CtxPushCurrent_v2(context);
    if (result == CUDA_SUCCESS) {
        result = measure(cu, set_watching);
        if (cu->pinned)
            (void)cu->MemFreeHost(cu->pinned);
        if (cu->on_device)
            (void)cu->MemFree_v2(cu->on_device);
        if (cu->module)
            (void)cu->ModuleUnload(cu->module);
        (void)cu->CtxPopCurrent_v2(&context);
    }
    (void)cu->DevicePrimaryCtxRelease_v2(gpu);
    return result;
}

void calibration_run(int gpu, void (*set_watching)(bool))
{
    WITH_ORIGIN(ORIGIN_PROFILER);
    probe cu = {0};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
#define FIND(name) &&FIND_SYMBOL(cu, library, "cu", name)
    CUresult result = CUDA_ERROR_NOT_READY;
    if (gpu >= 0 && library PROBE_FUNCTIONS(FIND))
        result = measure_on(gpu, &cu, set_watching);
    if (result != CUDA_SUCCESS)
        note_add(
            "Costs are up to some microseconds a call too high: at exit, the GPU was not free to measure "
            "what CUPTI adds (error %d).",
            (int)result);
}
