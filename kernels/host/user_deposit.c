/* The deposits of a user's kernel on the host: scatter-adds, such as a particle's charge onto a grid. One
 * thread adds straight into the array. Several use privatisation: each adds into a zeroed copy of its own,
 * and afterwards each sums all the copies over its share of the elements. If the array is so large that this
 * would cost more than atomic adds, they use those. A repeatable deposit works the same way, on the integer
 * words of common/bins.h. */
#include "host/user.h"

/* An atomic add costs more than clearing and merging this many elements of a copy. */
enum { ELEMENTS_PER_ATOMIC = 8 };

/* Copies lie two cache lines apart, since processors fetch lines in pairs. */
enum { COPY_ALIGNMENT = 128 };

/** The copies of one deposit, in the workspace. */
typedef struct {
    size_t start, bytes_each; /* no bytes if it has none */
} private_copies;

/* Lay out the copies for `items` and `parts` within `room` bytes, and return the bytes that they take. */
static size_t plan_copies(private_copies plan[MAX_PARAMETERS], const kernel_call *call, int64_t items,
                          int parts, size_t room)
{
    size_t used = 0;
    for (size_t i = 0; i < call->user.kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &call->user.kernel->parameters[i];
        plan[i] = (private_copies){0};
        if (parameter->passing != FERRY_DEPOSIT_ || parts == 1)
            continue;
        view_argument target = load_view(call->arguments, parameter);
        int64_t elements = view_elements(&target);
        size_t bytes =
            (size_t)divide_up(elements * deposit_bytes(&target, parameter), COPY_ALIGNMENT) * COPY_ALIGNMENT;
        if (elements / ELEMENTS_PER_ATOMIC <= items / parts && bytes <= (room - used) / (size_t)parts) {
            plan[i] = (private_copies){used, bytes};
            used += bytes * (size_t)parts;
        }
    }
    return used;
}

size_t host_user_workspace(const kernel_call *call)
{
    private_copies plan[MAX_PARAMETERS];
    int64_t most = call->user.items.size.rows * call->user.items.size.width;
    return plan_copies(plan, call, most, user_parts(&call->user, most), SIZE_MAX);
}

/* The items and the threads may differ from those that the workspace was sized for. */
static void plan_for_run(private_copies plan[MAX_PARAMETERS], const kernel_call *call)
{
    (void)plan_copies(plan, call, live_elements(call->user.items.size), call->user.parts,
                      call->workspace_bytes);
}

static char *copy_of(const kernel_call *call, private_copies copies, int part)
{
    return (char *)call->workspace + copies.start + (size_t)part * copies.bytes_each;
}

void deposits_attach(char *arguments, const kernel_call *call, int part)
{
    if (call->user.parts == 1)
        return;
    private_copies plan[MAX_PARAMETERS];
    plan_for_run(plan, call);
    for (size_t i = 0; i < call->user.kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &call->user.kernel->parameters[i];
        if (parameter->passing != FERRY_DEPOSIT_)
            continue;
        view_argument target = load_view(arguments, parameter);
        if (plan[i].bytes_each) {
            target.data = memset(copy_of(call, plan[i], part), 0, plan[i].bytes_each);
            for (int64_t d = target.axes - 1, stride = 1; d >= 0; stride *= target.shape[d--])
                target.strides[d] = stride;
        } else {
            target.access.adding |= FERRY_ADD_ATOMICALLY_;
        }
        store_view(arguments, parameter, &target);
    }
}

BODY void add_part(uint64_t *words, bin_part part, bool atomically)
{
    uint64_t *word = &words[part.word], old = __atomic_load_n(word, __ATOMIC_RELAXED);
    if (!atomically)
        *word = bins_add(old, part.bits);
    while (atomically && !__atomic_compare_exchange_n(word, &old, bins_add(old, part.bits), true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

void ferry_add_to_bins_(void *sums, int64_t offset, double value, int adding)
{
#pragma GCC unroll 3
    for (unsigned n = 0; n < BIN_WORDS; n++)
        add_part((uint64_t *)sums + offset * BIN_WORDS, bins_part(value, n), adding & FERRY_ADD_ATOMICALLY_);
}

BODY void add_run(ferry_dtype type, char *to, int64_t stride, const char *from, int64_t count)
{
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        store_accumulator(
            type, to, k * stride,
            accumulator_add(type, load_accumulator(type, to, k * stride), load_accumulator(type, from, k)));
}

/* Add `count` elements of a copy to as many of one row of the target. */
VECTORISED static void merge_run(ferry_dtype type, const view_argument *target, char *to, const char *from,
                                 int64_t count)
{
    int64_t stride = target->strides[target->axes - 1];
    if (target->access.adding & FERRY_ADD_IN_BINS_)
        for (int64_t k = 0; k < count * BIN_WORDS; k++)
            ((uint64_t *)to)[k] = bins_add(((uint64_t *)to)[k], ((const uint64_t *)from)[k]);
    else if (stride == 1)
        FOR_TYPE(NUMBERS, type, add_run, to, 1, from, count)
    else
        FOR_TYPE(NUMBERS, type, add_run, to, stride, from, count)
}

static void merge_elements(const kernel_call *call, const ferry_parameter_ *parameter, private_copies copies,
                           int part)
{
    enum { RUN_LENGTH = 1024 }; /* stays in the cache while every copy is added to it */
    view_argument target = load_view(call->arguments, parameter);
    int64_t bytes = deposit_bytes(&target, parameter);
    while (target.axes > 1 && target.strides[target.axes - 2] ==
                                  target.strides[target.axes - 1] * target.shape[target.axes - 1]) {
        target.axes--; /* two axes that one stride covers become one, for longer runs */
        target.shape[target.axes - 1] *= target.shape[target.axes];
        target.strides[target.axes - 1] = target.strides[target.axes];
    }
    range share = host_share(view_elements(&target), part, call->user.parts);
    for (int64_t first = share.first, count; first < share.last; first += count) {
        int64_t offset = 0, row = target.shape[target.axes - 1];
        for (int64_t d = target.axes - 1, rest = first; d >= 0; rest /= target.shape[d--])
            offset += rest % target.shape[d] * target.strides[d];
        count = min64(min64(row - first % row, share.last - first), RUN_LENGTH);
        for (int from = 0; from < call->user.parts; from++)
            merge_run(parameter->dtype, &target, target.data + offset * bytes,
                      copy_of(call, copies, from) + first * bytes, count);
    }
}

static void merge_parts(const kernel_call *call, range parts)
{
    private_copies plan[MAX_PARAMETERS];
    plan_for_run(plan, call);
    for (size_t i = 0; i < call->user.kernel->parameter_count; i++)
        for (int64_t part = parts.first; plan[i].bytes_each && part < parts.last; part++)
            merge_elements(call, &call->user.kernel->parameters[i], plan[i], (int)part);
}

void deposits_finish(const kernel_call *call)
{
    if (call->workspace_bytes > 0)
        host_for(merge_parts, call, call->user.parts, (int64_t)(call->workspace_bytes / sizeof(double)));
}
