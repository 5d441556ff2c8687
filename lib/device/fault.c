/* Turning a fault that a kernel has reported, such as an index out of range, into the error of the
 * next wait. */
#include "device/context.h"

#include <inttypes.h>

ferry_status context_take_fault(ferry_context *ctx)
{
    fault found = *ctx->fault_slot;
    /* A slot that is only partly filled is still being written, by another thread's kernel. */
    if (found.kind == FAULT_NONE || !found.site || !found.operation)
        return FERRY_OK;
    *ctx->fault_slot = (fault){0};
    bool negative = found.value_is_signed && (int64_t)found.value < 0;
    if (found.kind == FAULT_OVERFLOW)
        error_set("%" PRIu64 " rows do not fit in %" PRIu64 ", so the last were dropped", found.value,
                  found.limit);
    else if (found.place.kernel)
        error_set("%s:%d: the index %" PRId64 " on axis %d of %s is outside [0, %" PRIu64 ")",
                  found.place.kernel->file, found.place.line, (int64_t)found.value, found.place.axis,
                  found.place.kernel->parameters[found.place.parameter].name, found.limit);
    else
        error_set("the %s %s%" PRIu64 " is outside [0, %" PRIu64 ")",
                  found.kind == FAULT_KEY ? "key" : "index", negative ? "-" : "",
                  negative ? -found.value : found.value, found.limit);
    return FAIL(FERRY_ERR_ARGUMENT, "%s, queued at %s:%d: %s", found.operation, found.site->file,
                found.site->line, ferry_last_error());
}

ferry_status device_take_fault(const device *waited_for)
{
    LOCKED(&device_lock);
    for (size_t i = 0; i < waited_for->contexts.count; i++)
        TRY(context_take_fault(waited_for->contexts.items[i]));
    return FERRY_OK;
}
