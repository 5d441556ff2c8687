/* Measuring how often each place runs in a loop, in a form that does not depend on the run's length.
 *
 * A burst is what a place does in one step. If its bursts are alike and come at equal distances, its rate is
 * exact, such as 2 copies in every 10 steps, whichever of those steps the run began and ended with. The first
 * and the last steps may do more, which counts as outside the loop. Any other place that repeats gets its
 * mean. */
#include "profile/loops/parts.h"

// The analyser does not follow LIST_RESERVE, nor that a loop has steps and a period has bursts.
// NOLINTBEGIN(clang-analyzer-core.NullDereference,clang-analyzer-core.DivideZero)

typedef struct {
    uint32_t pass, step;
    uint64_t count, bytes;
} burst;

typedef LIST(burst) burst_list;

/** The part of a loop whose order is known. */
typedef struct {
    const found_loop *loop;
    uint64_t warmup_steps;
    LIST(burst_list) bursts; /* by the index of a place */
    LIST(uint32_t) lengths;  /* by pass, in steps */
    uint64_t passes, steps, shortest, longest;
} loop_sample;

/** A place's bursts, compared with each other. */
typedef struct {
    uint64_t count;  /* of its calls in the sample */
    uint64_t period; /* the longest distance between two; 0 if no pass has two */
    uint64_t bursts; /* that keep to the period */
    uint32_t last_step;
    const burst *typical;
    bool is_even, has_one_count, has_one_size;
} pattern;

static void sample_free(loop_sample *sample)
{
    for (size_t i = 0; i < sample->bursts.capacity; i++)
        free(sample->bursts.items[i].items);
    free(sample->bursts.items);
    free(sample->lengths.items);
}

static ferry_status add_call(loop_sample *sample, const ordered_call *call)
{
    burst_list *list = &sample->bursts.items[call->place];
    if (!list->count || list->items[list->count - 1].pass != call->pass ||
        list->items[list->count - 1].step != call->step)
        REQUIRE_MEMORY(LIST_ADD(list, ((burst){.pass = call->pass, .step = call->step})));
    list->items[list->count - 1].count++;
    list->items[list->count - 1].bytes += call->bytes;
    REQUIRE_MEMORY(LIST_RESERVE(&sample->lengths, (size_t)call->pass + 1));
    sample->lengths.items[call->pass] = call->step;
    sample->lengths.count = (size_t)call->pass + 1;
    return FERRY_OK;
}

static void measure_lengths(loop_sample *sample)
{
    for (size_t pass = 0; pass < sample->lengths.count; pass++)
        sample->steps += sample->lengths.items[pass];
    size_t whole_passes =
        sample->lengths.count - (sample->steps < sample->loop->steps); /* the log ends in one */
    sample->shortest = UINT64_MAX;
    for (size_t pass = 0; pass < sample->lengths.count; pass++) {
        uint32_t length = sample->lengths.items[pass];
        sample->passes += length > 0;
        sample->longest = max_of(sample->longest, length);
        if (length > 0 && pass < whole_passes)
            sample->shortest = min_of(sample->shortest, length);
    }
}

/* The steps of a pass in which something more may happen. A short run must not be all warm-up. */
static uint64_t first_steps(const loop_sample *sample, uint64_t length)
{
    return max_of(1, min_of(sample->warmup_steps, length / 4));
}

/* Whether a burst may come sooner after the one before it than the period. */
static bool may_come_early(const loop_sample *sample, const burst *next)
{
    uint32_t length = sample->lengths.items[next->pass];
    return !sample->loop->parent &&
           (next[-1].step <= first_steps(sample, length) || next->step + 1 >= length);
}

static void compare_amount(pattern *seen, const burst *next)
{
    seen->typical = seen->typical ? seen->typical : next;
    seen->has_one_count &= next->count == seen->typical->count;
    seen->has_one_size &= next->bytes == seen->typical->bytes;
}

static pattern find_pattern(const loop_sample *sample, const burst_list *all)
{
    pattern seen = {.is_even = true, .has_one_count = true, .has_one_size = true};
    const burst *first = all->items, *end = LIST_END(all);
    for (const burst *next = first; next < end; next++) {
        seen.count += next->count;
        seen.last_step = (uint32_t)max_of(seen.last_step, next->step);
        if (next > first && next->pass == next[-1].pass)
            seen.period = max_of(seen.period, next->step - next[-1].step);
    }
    for (const burst *next = first; next < end; next++) {
        bool follows = next > first && next->pass == next[-1].pass;
        bool is_early = follows && next->step - next[-1].step < seen.period;
        seen.is_even &= !is_early || may_come_early(sample, next);
        seen.bursts += !is_early;
        if (follows && next + 1 < end && next[1].pass == next->pass)
            compare_amount(&seen, next);
    }
    bool has_only_ends = !seen.typical;
    for (const burst *next = first; has_only_ends && next < end; next++)
        compare_amount(&seen, next);
    return seen;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b > 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

call_rate mean_rate(const call_place *at, uint64_t steps)
{
    uint64_t divisor = common_divisor(common_divisor(at->entry.count, at->entry.bytes), steps);
    call_rate mean = {
        .count = at->entry.count / divisor, .bytes = at->entry.bytes / divisor, .period = steps / divisor};
    mean.count_varies = mean.bytes_vary = !at->is_shared || mean.period > 1;
    return mean;
}

/* Whether the place keeps to its pattern from the loop's start to its end, also where the order is not known.
 */
static bool agrees_with_totals(const loop_sample *sample, const call_place *at, const pattern *seen)
{
    const found_loop *found = sample->loop;
    double passes = (double)sample->passes;
    if (found->parent)
        passes *= (double)found->steps / (double)sample->steps;
    double expected = (double)found->steps / (double)seen->period;
    double bursts =
        (double)seen->bursts + (double)(at->entry.count - seen->count) / (double)seen->typical->count;
    double skipped =
        passes * (double)first_steps(sample, found->steps / sample->passes) / (double)seen->period;
    return bursts <= expected + passes + 1 && (found->parent || bursts >= expected - passes - skipped);
}

/* The log has only the low bits of a size, and may lack later steps. So a size is checked against the total.
 */
static void measure_bytes(call_rate *exact, call_place *at, const pattern *seen)
{
    double bursts = (double)(at->entry.count - at->extra_count) / (double)exact->count;
    double expected = bursts * (double)seen->typical->bytes, total = (double)at->entry.bytes;
    bool is_all_seen = seen->count == at->entry.count && at->entry.bytes / at->entry.count <= UINT32_MAX;
    if (seen->has_one_size && (is_all_seen || total <= expected + (double)seen->typical->bytes)) {
        exact->bytes = seen->typical->bytes;
        if (total > expected)
            at->extra_bytes = (uint64_t)(total - expected);
        return;
    }
    exact->bytes = (uint64_t)(total * (double)exact->count / (double)at->entry.count + 0.5);
    exact->bytes_vary = at->entry.bytes % at->entry.count != 0 || !seen->has_one_size;
}

static bool is_only_at_start(const loop_sample *sample, const pattern *seen)
{
    return !sample->loop->parent && seen->last_step <= sample->warmup_steps &&
           seen->last_step + seen->period < sample->steps / sample->passes;
}

static call_rate rate_of(const loop_sample *sample, call_place *at)
{
    const found_loop *found = sample->loop;
    if (at->entry.kind == KIND_POLL)
        return (call_rate){.count = 1, .period = 1};
    if (at->is_shared || sample->steps == 0)
        return mean_rate(at, found->steps);
    pattern seen = find_pattern(sample, &sample->bursts.items[at->index]);
    bool is_all_seen = seen.count == at->entry.count;
    if (seen.period == 0 && sample->longest > 1 && (is_all_seen || found->parent))
        return (call_rate){0};
    if (seen.period > 0 && is_all_seen && is_only_at_start(sample, &seen))
        return (call_rate){0};
    if (seen.period == 0 || !seen.is_even || !seen.has_one_count || !agrees_with_totals(sample, at, &seen))
        return mean_rate(at, found->steps);
    call_rate exact = {.count = seen.typical->count, .period = seen.period};
    uint64_t extra = seen.count - min_of(seen.count, seen.bursts * exact.count);
    if (found->parent && extra > 0)
        return mean_rate(at, found->steps);
    call_place inner = *at;
    inner.extra_count = 0;
    if (!found->parent)
        at->extra_count = extra;
    measure_bytes(&exact, found->parent ? &inner : at, &seen);
    return exact;
}

static bool downloads_only_residuals(const found_loop *found)
{
    bool has_one = false;
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        if (at->entry.kind == FERRY_TO_HOST && at->entry.bytes / at->entry.count > MAX_RESIDUAL_BYTES)
            return false;
        has_one |= at->entry.kind == FERRY_TO_HOST;
    }
    return has_one;
}

static bool is_recursive(const call_place *at)
{
    const call_stack *stack = at->entry.callers;
    for (int i = 2; i < stack->count; i++)
        if (strcmp(stack->frames[i]->function, stack->frames[i - 1]->function) == 0)
            return true;
    return false;
}

ferry_status rates_measure(found_loop *found, const run_loops *run)
{
    SCOPED(sample_free) loop_sample sample = {.loop = found, .warmup_steps = run->options.warmup_steps};
    REQUIRE_MEMORY(LIST_RESERVE(&sample.bursts, run->places.count + 1));
    for (const ordered_call *call = found->calls.items; call < LIST_END(&found->calls); call++)
        TRY(add_call(&sample, call));
    measure_lengths(&sample);
    for (size_t i = 0; i < found->places.count; i++)
        found->places.items[i]->rates[found->depth] = rate_of(&sample, found->places.items[i]);
    /* A solver may take the same number of iterations in every step of a short test. */
    found->converges =
        found->parent && found->launches > 0 && sample.passes > 1 &&
        (sample.shortest < sample.longest ||
         (sample.longest >= LOOP_STEPS && downloads_only_residuals(found) && !is_recursive(found->marker)));
    return FERRY_OK;
}

// NOLINTEND(clang-analyzer-core.NullDereference,clang-analyzer-core.DivideZero)
