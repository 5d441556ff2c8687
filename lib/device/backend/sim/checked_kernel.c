/* A view checks its own indices, but a pointer cannot. So the kernel gets each pointer's array as a copy in a
 * mapping with guard pages, and what it writes is copied back. A guard touches only one end of an array, so
 * the ends take turns.
 *
 * A kernel's 1st, 2nd, 4th, 8th run and so on is first rehearsed, on copies of all that it writes, with the
 * other end guarded. If it updates an array in place, it is rehearsed twice: with its items in ascending and
 * in descending order. The results differ if an item reads what another writes. */
#include "device/backend/sim/checked_kernel.h"

#include "common/user_parameters.h"
#include "device/backend/host/host.h"
#include "device/backend/sim/guarded_copy.h"

/** One run of the kernel. */
typedef struct {
    guarded_copy *copies; /* by parameter */
    bool guards_end, is_rehearsal;
    item_order order;
} run_plan;

static guarded_copy first_copies[MAX_PARAMETERS], second_copies[MAX_PARAMETERS];

/** The memory of an array argument: from its lowest element to just past its highest. */
typedef struct {
    char *data; /* the address in the argument */
    int64_t before, bytes;
} argument_memory;

static argument_memory memory_of(const kernel_call *call, size_t i)
{
    const ferry_parameter_ *parameter = &call->user.kernel->parameters[i];
    argument_memory memory = {.bytes = call->user.pointer_check.bytes[i]};
    memcpy(&memory.data, (const char *)call->arguments + parameter->offset, sizeof memory.data);
    if (!parameter_axes(parameter))
        return memory;
    view_argument view = load_view(call->arguments, parameter);
    int64_t element = deposit_bytes(&view, parameter);
    memory.bytes = view_elements(&view) > 0 ? element : 0;
    for (int d = 0; d < view.axes && memory.bytes > 0; d++) {
        int64_t reach = (view.shape[d] - 1) * view.strides[d] * element;
        memory.before += max64(-reach, 0);
        memory.bytes += max64(reach, -reach);
    }
    return memory;
}

static bool is_copied(const ferry_parameter_ *parameter, const run_plan *plan)
{
    return parameter_is_pointer(parameter) || (plan->is_rehearsal && parameter_writes(parameter));
}

static void report(const kernel_call *call, fault_kind kind, size_t parameter, int64_t index, int64_t limit)
{
    fault_place place = {
        .kernel = call->user.kernel, .line = call->user.kernel->line, .parameter = (int)parameter};
    report_fault_at(call->faults, place, kind, true, (uint64_t)index, (uint64_t)limit);
}

static void report_overrun(const kernel_call *call, const guarded_copy *guarded, size_t i)
{
    const char *overrun = guarded_copy_overrun(guarded);
    if (!overrun)
        return;
    int64_t element = element_bytes(call->user.kernel->parameters[i].dtype),
            distance = overrun - guarded->data;
    int64_t index = distance < 0 ? -divide_up(-distance, element) : distance / element;
    report(call, FAULT_INDEX, i, index, (int64_t)guarded->bytes / element);
}

static bool run(const kernel_call *call, const run_plan *plan, timestamps *times)
{
    const ferry_kernel_ *kernel = call->user.kernel;
    _Alignas(64) char arguments[MAX_ARGUMENT_BYTES];
    memcpy(arguments, call->arguments, call->argument_bytes);
    /* Far enough for an index that is a small multiple of the item's. */
    size_t reach = (1 << 20) + 64 * (size_t)min64(live_elements(call->user.items.size), INT32_MAX);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (!is_copied(&kernel->parameters[i], plan))
            continue;
        argument_memory memory = memory_of(call, i);
        if (!guarded_copy_fill(&plan->copies[i], memory.data - memory.before, (size_t)memory.bytes, reach,
                               plan->guards_end)) {
            report(call, FAULT_UNCHECKED, i, 0, 0);
            return false;
        }
        char *copy = plan->copies[i].data + memory.before;
        memcpy(arguments + kernel->parameters[i].offset, &copy, sizeof copy);
    }
    kernel_call on_copies = *call;
    on_copies.arguments = arguments;
    on_copies.user.order = plan->order;
    host_execute_for_sim(&on_copies, NULL, times);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (parameter_is_pointer(&kernel->parameters[i]))
            report_overrun(call, &plan->copies[i], i);
    return true;
}

static void compare_rehearsals(const kernel_call *call)
{
    for (size_t i = 0; i < call->user.kernel->parameter_count; i++) {
        const guarded_copy *one = &first_copies[i], *other = &second_copies[i];
        if (call->user.kernel->parameters[i].passing == FERRY_INOUT_ &&
            memcmp(one->data, other->data, one->bytes) != 0)
            report(call, FAULT_RACE, i, 0, 0);
    }
}

static void rehearse(const kernel_call *call, bool guards_end)
{
    run_plan plan = {.copies = first_copies, .guards_end = guards_end, .is_rehearsal = true};
    if (call->user.pointer_check.effects.has_atomics || !kernel_count(call->user.kernel, FERRY_INOUT_)) {
        run(call, &plan, NULL);
        return;
    }
    plan.order = ITEMS_ASCENDING;
    bool has_run = run(call, &plan, NULL);
    plan.order = ITEMS_DESCENDING;
    plan.copies = second_copies;
    if (has_run && run(call, &plan, NULL))
        compare_rehearsals(call);
}

void checked_kernel_run(const kernel_call *call, timestamps *times)
{
    const pointer_check *check = &call->user.pointer_check;
    uint64_t number = ++*check->runs;
    run_plan plan = {.copies = first_copies, .guards_end = number % 2};
    if ((number & (number - 1)) == 0 && !check->effects.prints)
        rehearse(call, !plan.guards_end);
    if (!run(call, &plan, times))
        return;
    for (size_t i = 0; i < call->user.kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &call->user.kernel->parameters[i];
        if (parameter_is_pointer(parameter) && parameter_writes(parameter) && first_copies[i].bytes > 0)
            memcpy(memory_of(call, i).data, first_copies[i].data, first_copies[i].bytes);
    }
}

bool checked_kernel_take_fault(void *address)
{
    for (int i = 0; i < MAX_PARAMETERS; i++)
        if (guarded_copy_take_fault(&first_copies[i], address) ||
            guarded_copy_take_fault(&second_copies[i], address))
            return true;
    return false;
}
