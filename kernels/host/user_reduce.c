/* The reductions of a user's kernel on the host, in the order that common/user_items.h defines. The program's
 * loop adds each item into one of LANES accumulators. After each span those are reduced to a partial result,
 * and at the end the partial results are. Argmin and argmax carry the item's number along, and the lower one
 * wins a tie. */
#include "host/user.h"

_Static_assert((int)FERRY_LANES_ == (int)LANES, "programs and the library must agree on the lanes");

#define FOR_REDUCERS(parameter, kernel)                                             \
    for (const ferry_parameter_ *parameter = (kernel)->parameters;                  \
         parameter < (kernel)->parameters + (kernel)->parameter_count; parameter++) \
        if (parameter->passing == FERRY_REDUCE_)

typedef struct {
    accumulator value;
    int64_t item; /* for FERRY_ARGMIN and FERRY_ARGMAX; -1 if none has contributed */
} reduced;

static bool is_better(const ferry_parameter_ *parameter, accumulator value, accumulator best)
{
    if (is_float(parameter->dtype))
        return FERRY_IS_BETTER_(parameter->detail, value.real, best.real);
    uint64_t flip = is_signed(parameter->dtype) ? UINT64_C(1) << 63 : 0;
    uint64_t a = value.integer ^ flip, b = best.integer ^ flip;
    return parameter->detail == FERRY_ARGMIN ? a < b : a > b;
}

static reduced reduce_values(const ferry_parameter_ *parameter, const accumulator *values,
                             const int64_t *items, int64_t count)
{
    reduced best = {.item = -1};
    if (!parameter_finds_item(parameter)) {
        best.value = host_span_total((int)parameter->detail, accumulator_dtype(parameter->dtype),
                                     partials_line(values), (range){.first = 0, .last = count}, 1);
        return best;
    }
    for (int64_t k = 0; k < count; k++)
        if (items[k] >= 0 && (best.item < 0 || is_better(parameter, values[k], best.value) ||
                              (items[k] < best.item && !is_better(parameter, best.value, values[k]))))
            best = (reduced){values[k], items[k]};
    return best;
}

void lanes_attach(char *arguments, reducer_lanes *lanes, const ferry_kernel_ *kernel)
{
    FOR_REDUCERS(parameter, kernel)
    {
        reducer_lanes *own = &lanes[parameter - kernel->parameters];
        ferry_reducer_double_ attached = {.total_ = &own->totals[0].real, .where_ = own->items};
        memcpy(arguments + parameter->offset, &attached, sizeof attached);
    }
}

VECTORISED static void fill_lanes(accumulator *lanes, accumulator value)
{
#pragma omp simd
    for (int j = 0; j < LANES; j++)
        lanes[j].integer = value.integer;
}

void lanes_reset(reducer_lanes *lanes, const ferry_kernel_ *kernel)
{
    FOR_REDUCERS(parameter, kernel)
    {
        reducer_lanes *own = &lanes[parameter - kernel->parameters];
        fill_lanes(own->totals, reduce_identity((int)parameter->detail, parameter->dtype));
        if (parameter_finds_item(parameter))
            memset(own->items, -1, sizeof own->items);
    }
}

static reducer_argument queued(const kernel_call *call, const ferry_parameter_ *parameter)
{
    return *(const reducer_argument *)((const char *)call->arguments + parameter->offset);
}

static int64_t *items_of_spans(const kernel_call *call, reducer_argument reducer)
{
    return (int64_t *)(reducer.partials + max_item_spans(&call->user.items));
}

void lanes_reduce(const kernel_call *call, const reducer_lanes *lanes, int64_t span)
{
    FOR_REDUCERS(parameter, call->user.kernel)
    {
        const reducer_lanes *own = &lanes[parameter - call->user.kernel->parameters];
        reducer_argument reducer = queued(call, parameter);
        reduced total = reduce_values(parameter, own->totals, own->items, LANES);
        reducer.partials[span] = total.value;
        items_of_spans(call, reducer)[span] = total.item;
    }
}

void reductions_finish(const kernel_call *call)
{
    const user_call *user = &call->user;
    int64_t spans = item_spans(live_elements(user->items.size));
    FOR_REDUCERS(parameter, user->kernel)
    {
        reducer_argument reducer = queued(call, parameter);
        reduced total = reduce_values(parameter, reducer.partials, items_of_spans(call, reducer), spans);
        if (parameter_finds_item(parameter))
            store_indices(reducer.result, &user->items, user->kernel->indices, total.item);
        else
            store_accumulator(parameter->dtype, reducer.result, 0, total.value);
    }
}
