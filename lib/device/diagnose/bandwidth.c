/* Measuring a device's memory bandwidth by timing a large copy within it. */
#include "device/diagnose/bandwidth.h"

#include "base/clock.h"
#include "device/context/storage.h"
#include "device/hazard/hazard.h"
#include "device/queue/execute.h"

/* Each of the two halves is several times the largest cache of its kind of device. */
enum { GPU_BYTES = 256 << 20, HOST_BYTES = 64 << 20, ROUNDS = 3, GPU_COPIES = 10 };

/* Each round copies one half of the block to the other, and the next one back. */
static ferry_status time_copies(uint64_t *best_ns, const storage *block, int copies)
{
    ferry_context *ctx = block->ctx;
    size_t bytes = block->bytes / 2;
    char *halves[] = {block->memory, block->memory + bytes};
    for (int round = 0; round < ROUNDS; round++) {
        kernel_call copy =
            kernel_call_elementwise(FUNCTION_CONVERT + FERRY_U64, FERRY_U64, halves[round % 2], bytes);
        copy.elementwise.operands[1] = (elementwise_operand){.data = halves[(round + 1) % 2], .strides = {1}};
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
    WITH_COMMAND_FACTS(&(command_facts){.wait = WAIT_NONE});
    TRY(execute_wait_for_device(which));
    SCOPED(context_release_scoped) ferry_context *ctx = NULL;
    TRY(context_open_internal(&ctx, which->backend, which->ordinal, NULL));
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_allocate_internal(&block, ctx, MEMORY_DEVICE, 2 * bytes));
    uint64_t best_ns = INT64_MAX;
    TRY(time_copies(&best_ns, block, is_gpu ? GPU_COPIES : 1));
    *rate = (uint64_t)(2e9 * (double)bytes / (double)best_ns);
    return FERRY_OK;
}

void device_measure_copy_rate(device *which)
{
    uint64_t rate = __atomic_load_n(&which->copy_rate, __ATOMIC_RELAXED);
    if (!rate && !device_is_gone(which) && measure(&rate, which) == FERRY_OK)
        __atomic_store_n(&which->copy_rate, rate, __ATOMIC_RELAXED);
}
