/* Measuring a device's memory bandwidth by timing a large copy within it. */
#include "device/diagnose/bandwidth.h"

#include "array/elementwise.h"
#include "base/clock.h"
#include "device/queue/execute.h"

/* Each of the two arrays is several times the largest cache of its kind of device. */
enum { GPU_BYTES = 256 << 20, HOST_BYTES = 64 << 20, ROUNDS = 3 };

static ferry_status time_copies(uint64_t *best_ns, ferry_context *ctx, const ferry_array halves[2],
                                int copies)
{
    for (int round = 0; round < ROUNDS; round++) {
        kernel_call copy;
        elementwise_describe_copy(&copy, &halves[round % 2], &halves[!(round % 2)]);
        uint64_t start = clock_ns();
        for (int i = 0; i < copies; i++)
            TRY(execute_profiler_kernel(ctx, &copy));
        TRY(execute_profiler_wait(ctx));
        *best_ns = (uint64_t)min64((int64_t)*best_ns, (int64_t)(clock_ns() - start) / copies);
    }
    return FERRY_OK;
}

static ferry_status measure(uint64_t *rate, const device *which)
{
    bool is_gpu = which->backend->is_gpu;
    size_t bytes = is_gpu ? GPU_BYTES : HOST_BYTES;
    TRY(execute_wait_for_device(which));
    SCOPED(context_release_scoped) ferry_context *ctx = NULL;
    TRY(context_open_internal(&ctx, which->backend, which->ordinal));
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_allocate_internal(&block, ctx, MEMORY_DEVICE, 2 * bytes));
    ferry_array halves[2];
    for (size_t i = 0; i < 2; i++) {
        TRY(array_describe(&halves[i], FERRY_U64, 1, (int64_t[]){(int64_t)(bytes / sizeof(uint64_t))}));
        halves[i].data = block->memory + i * bytes;
    }
    uint64_t best_ns = INT64_MAX;
    TRY(time_copies(&best_ns, ctx, halves, is_gpu ? 10 : 1));
    *rate = (uint64_t)(2e9 * (double)bytes / (double)best_ns);
    return FERRY_OK;
}

void device_measure_copy_rate(device *which)
{
    uint64_t rate = __atomic_load_n(&which->copy_rate, __ATOMIC_RELAXED);
    if (!rate && !device_is_gone(which) && measure(&rate, which) == FERRY_OK)
        __atomic_store_n(&which->copy_rate, rate, __ATOMIC_RELAXED);
}
