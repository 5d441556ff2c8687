/* The loops of profile/analysis/overheads.h as commands, with and without a slot for their timestamps. */
#include "device/diagnose/timer_overheads.h"

#include "device/context/storage.h"
#include "device/queue/execute.h"
#include "profile/analysis/overheads.h"
#include "profile/analysis/timeline.h"

/* Filling so much takes PROBE_KERNEL_NS at 5 TB/s. */
enum { FILLED_BYTES = 96 << 20 };

typedef struct {
    ferry_context *ctx;
    storage *filled, *slot, *pinned;
    timestamps *times;
} probe;

static void probe_free(probe *own)
{
    storage_release(own->filled);
    storage_release(own->slot);
    storage_release(own->pinned);
    context_release_scoped(&own->ctx);
}

static ferry_status wait(void *data)
{
    return execute_profiler_wait(((probe *)data)->ctx);
}

static ferry_status run_step(void *data, probe_loop loop)
{
    const probe *own = data;
    kernel_call fill = kernel_call_elementwise(FUNCTION_FILL, FERRY_U64, own->filled->memory, FILLED_BYTES);
    TRY(execute_profiler_timed(own->ctx, &fill, NULL, own->times));
    if (loop == PROBE_LAUNCH_ONLY)
        return FERRY_OK;
    if (loop == PROBE_WAIT)
        return wait(data);
    uint64_t value;
    copy_call download = {.to = loop == PROBE_BLOCKING_COPY ? (char *)&value : own->pinned->memory,
                          .from = own->filled->memory,
                          .bytes = sizeof value,
                          .direction = FERRY_TO_HOST,
                          .blocking = loop == PROBE_BLOCKING_COPY};
    return execute_profiler_timed(own->ctx, NULL, &download, own->times);
}

static void set_timer(void *data, bool is_on)
{
    probe *own = data;
    own->times = is_on ? (timestamps *)own->slot->memory : NULL;
}

static ferry_status measure(const device *which)
{
    SCOPED(probe_free) probe own = {0};
    TRY(context_open_internal(&own.ctx, which->backend, which->ordinal, NULL));
    TRY(storage_allocate_internal(&own.filled, own.ctx, MEMORY_DEVICE, FILLED_BYTES));
    TRY(storage_allocate_internal(&own.slot, own.ctx, MEMORY_DEVICE, sizeof(timestamps)));
    TRY(storage_allocate_internal(&own.pinned, own.ctx, MEMORY_PINNED, sizeof(uint64_t)));
    set_timer(&own, true);
    timing_overheads measured;
    TRY(overheads_measure(
        &measured, &(timer_probe){.run_step = run_step, .wait = wait, .set_timer = set_timer, .data = &own}));
    timeline_add_overheads(&measured);
    return FERRY_OK;
}

void device_measure_timer_overheads(const device *which)
{
    static bool is_measured;
    if (!which->backend->is_gpu || !timeline_wants_overheads() || device_is_gone(which) ||
        __atomic_exchange_n(&is_measured, true, __ATOMIC_RELAXED))
        return;
    if (measure(which) != FERRY_OK)
        overheads_note_failure();
}
