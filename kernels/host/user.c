/* Runs user kernels and routines on the host. */
#include "host/user.h"

/** One thread's way to call the program's loop. */
typedef struct {
    _Alignas(64) char arguments[MAX_ARGUMENT_BYTES];
    const user_call *user;
    bool is_plain;
} loop_caller;

intptr_t ferry_report_index_(ferry_access_ access, int line, int axis, ferry_axis_ bad)
{
    return report_index(access.check, line, access.parameter, axis, bad.index, bad.length);
}

static void run_at_once(const loop_caller *caller, range items)
{
    const item_box *box = &caller->user->items;
    item_index at = item_at(box, items.first);
    ferry_share_ share = {.start.item = items.first, .end = items.last, .is_plain = caller->is_plain};
    memcpy(share.first, box->first.on, sizeof share.first);
    memcpy(share.last, box->last.on, sizeof share.last);
    memcpy(share.start.index, at.on, sizeof share.start.index);
    caller->user->kernel->host(caller->arguments, &share);
}

/* The member of a range that comes n-th in the call's order. */
static int64_t in_order(const user_call *user, range all, int64_t n)
{
    return user->order == ITEMS_DESCENDING ? all.last - 1 - n : all.first + n;
}

static void run_items(const loop_caller *caller, range items)
{
    if (caller->user->order == ITEMS_IN_PARALLEL) {
        run_at_once(caller, items);
        return;
    }
    for (int64_t n = 0; n < items.last - items.first; n++) {
        int64_t item = in_order(caller->user, items, n);
        run_at_once(caller, (range){.first = item, .last = item + 1});
    }
}

/* Not inlined, so that only a kernel with reductions takes this much of the stack. */
__attribute__((noinline)) static void run_spans(loop_caller *caller, const kernel_call *call, int64_t items,
                                                range spans)
{
    reducer_lanes lanes[MAX_PARAMETERS];
    lanes_attach(caller->arguments, lanes, call->user.kernel);
    int64_t length = item_span_length(items);
    for (int64_t n = 0; n < spans.last - spans.first; n++) {
        int64_t span = in_order(&call->user, spans, n);
        lanes_reset(lanes, call->user.kernel);
        run_items(caller, (range){.first = span * length, .last = min64((span + 1) * length, items)});
        lanes_reduce(call, lanes, span);
    }
}

/* Load the device values, and give the views their check. */
static void complete_arguments(loop_caller *caller, const index_check *check)
{
    const ferry_kernel_ *kernel = caller->user->kernel;
    caller->is_plain = !caller->user->checks_indices;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &kernel->parameters[i];
        char *argument = caller->arguments + parameter->offset;
        if (parameter->passing == FERRY_DEVICE_VALUE_)
            memcpy(argument, *(const void **)argument, (size_t)element_bytes(parameter->dtype));
        if (!parameter_axes(parameter))
            continue;
        view_argument view = load_view(caller->arguments, parameter);
        view.access.check = caller->user->checks_indices ? check : NULL;
        store_view(caller->arguments, parameter, &view);
        caller->is_plain &=
            !view.access.adding && (view.strides[view.axes - 1] == 1 || view.shape[view.axes - 1] <= 1);
    }
}

static void run_parts(const kernel_call *call, range parts)
{
    const user_call *user = &call->user;
    const index_check check = {call->faults, user->kernel};
    int64_t items = live_elements(user->items.size);
    for (int part = (int)parts.first; part < parts.last; part++) {
        loop_caller caller;
        caller.user = user;
        memcpy(caller.arguments, call->arguments, call->argument_bytes);
        deposits_attach(caller.arguments, call, part);
        complete_arguments(&caller, &check);
        if (kernel_count(user->kernel, FERRY_REDUCE_))
            run_spans(&caller, call, items, host_share(item_spans(items), part, user->parts));
        else
            run_items(&caller, host_share(items, part, user->parts));
    }
}

void host_user(const kernel_call *call)
{
    if (call->user.kernel->form != FERRY_BODY_) {
        call->user.kernel->host(call->arguments, NULL);
        return;
    }
    kernel_call parted = *call;
    parted.user.parts = user_parts(&call->user, live_elements(call->user.items.size));
    host_for(run_parts, &parted, parted.user.parts, INT64_MAX);
    deposits_finish(&parted);
    reductions_finish(&parted);
}

void host_routine(const kernel_call *call)
{
    call->routine.host(call->arguments);
}
