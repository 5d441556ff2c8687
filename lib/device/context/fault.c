/* Turning a fault that a kernel has reported, such as an index out of range, into the error of the
 * next wait. */
#include "device/context/context.h"

#include <inttypes.h>

static void describe_in_user_kernel(const fault *found)
{
    const ferry_kernel_ *kernel = found->place.kernel;
    const char *array = kernel->parameters[found->place.parameter].name;
    if (found->kind == FAULT_RACE)
        error_set("%s:%d: the values of %s depend on the order of the items, so one reads or writes an "
                  "element that "
                  "another writes. Pass the array as both a FERRY_IN and a FERRY_OUT, or use an atomic or a "
                  "deposit",
                  kernel->file, found->place.line, array);
    else if (found->kind == FAULT_UNCHECKED)
        error_set("sim has no memory for the copy in which it checks %s: FERRY_CHECK_INDICES=0 does without",
                  array);
    else
        error_set("%s:%d: the index %" PRId64 " on axis %d of %s is outside [0, %" PRIu64 ")", kernel->file,
                  found->place.line, (int64_t)found->value, found->place.axis, array, found->limit);
}

static void describe(const fault *found)
{
    bool negative = found->value_is_signed && (int64_t)found->value < 0;
    if (found->place.kernel)
        describe_in_user_kernel(found);
    else if (found->kind == FAULT_OVERFLOW)
        error_set("%" PRIu64 " rows do not fit in %" PRIu64 ", so the last were dropped", found->value,
                  found->limit);
    else if (found->kind == FAULT_DEPOSITS)
        error_set("element %" PRIu64
                  " of a repeatable deposit has overflowed: it takes 2^32 values in one launch",
                  found->value);
    else
        error_set("the %s %s%" PRIu64 " is outside [0, %" PRIu64 ")",
                  found->kind == FAULT_KEY ? "key" : "index", negative ? "-" : "",
                  negative ? -found->value : found->value, found->limit);
}

ferry_status context_take_fault(ferry_context *ctx)
{
    fault found = *ctx->fault_slot;
    /* A slot that is only partly filled is still being written, by another thread's kernel. */
    if (found.kind == FAULT_NONE || !found.site || !found.operation)
        return FERRY_OK;
    *ctx->fault_slot = (fault){0};
    describe(&found);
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
