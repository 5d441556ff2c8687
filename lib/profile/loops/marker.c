/* Choosing what a step of a loop is.
 *
 * A region may say so. Otherwise the places that ran equally often form a level: a solver's iteration, a
 * stage, the step, the output. The search starts at the level with most launches, and moves outwards to each
 * rarer level that encloses it and looks like a loop's body, rather than like something that the loop does
 * now and then. The evidence is how often the inner level runs between two calls of the outer one:
 * - A number that changes means an inner loop, if that can learn when to end, or is short.
 * - A fixed number means an inner loop only if the whole run divides into such rounds. Even then, output in
 * every tenth step looks the same as ten sweeps in each step. The source's layout then decides (layout.c), or
 * else which level has more kernels.
 *
 * A wrong choice changes no verdict by itself: see check/loop_length.c. */
#include "profile/loops/parts.h"

enum {
    /* So many rounds are taken for the stages of a scheme, or for its fields. */
    MAX_STAGES = 4,
    /* One or two kernels may be a diagnostic. So many are taken for the body of a step. */
    MIN_KERNELS_IN_STEP = 3,
    /* Each level that is tried costs a pass over the calls. */
    MAX_LEVELS_TRIED = 64,
};

typedef struct {
    uint64_t count;
    uint64_t kernels;                     /* in a loop that has none: places */
    uint64_t downloads, downloaded_bytes; /* places that download, and their bytes each time */
    const call_place *marker;             /* one of its places */
} level;

typedef LIST(level) level_list;

/** How often an inner level ran between the calls of an outer one. */
typedef struct {
    uint64_t rounds, empty_rounds, inner_calls, inner_calls_in_rounds;
    uint64_t head, tail;          /* before the first of those calls, and after the last */
    uint64_t first, last, length; /* of the first round, of the last, and of the longest */
    uint64_t longest_rounds;
} nesting;

static bool is_named(const char *function, const char *name)
{
    for (const char *scope; (scope = strstr(name, "::"));)
        name = scope + 2;
    size_t length = strlen(name);
    return strncmp(function, name, length) == 0 && strchr("<(", function[length]);
}

static bool is_in_function(const call_place *at, const char *name)
{
    const call_stack *stack = at->entry.callers;
    for (int i = 0; name && i < stack->count; i++)
        if (is_named(stack->frames[i]->function, name))
            return true;
    return false;
}

static int most_frequent_first(const void *left, const void *right)
{
    const call_place *a = *(call_place *const *)left, *b = *(call_place *const *)right;
    ORDER_BY(b->entry.count, a->entry.count);
    ORDER_BY(a->first, b->first);
    return 0;
}

static uint64_t span_of(const call_place *at)
{
    return at->last - at->first;
}

/* Unrelated places may have the same count. One that runs in bursts has a clearly shorter span. */
static bool is_better_marker(const call_place *at, const call_place *so_far)
{
    if ((at->entry.kind == KIND_LAUNCH) != (so_far->entry.kind == KIND_LAUNCH))
        return at->entry.kind == KIND_LAUNCH;
    return span_of(at) > span_of(so_far) + span_of(so_far) / at->entry.count;
}

/* One call of a library may launch some kernels once and others many times, as a sort does. The line ran as
 * often as the former. `rarer` are the places that came less often, down to `end`. */
static bool repeats_within_its_line(const call_place *at, call_place *const *rarer, call_place *const *end)
{
    for (; at->entry.kind == KIND_LAUNCH && rarer < end; rarer++)
        if ((*rarer)->entry.callers == at->entry.callers && (*rarer)->entry.kind == KIND_LAUNCH &&
            2 * (*rarer)->entry.count <= at->entry.count && (*rarer)->entry.count > 2 &&
            2 * span_of(*rarer) >= span_of(at))
            return true;
    return false;
}

static ferry_status list_levels(level_list *out, const found_loop *found, const char *function)
{
    SCOPED(list_free) place_list places = {0};
    bool has_launches = false;
    for (size_t i = 0; i < found->places.count; i++) {
        call_place *at = found->places.items[i];
        if (at->is_shared || (function && !is_in_function(at, function)))
            continue;
        REQUIRE_MEMORY(LIST_ADD(&places, at));
        has_launches |= at->entry.kind == KIND_LAUNCH;
    }
    LIST_SORT(&places, most_frequent_first);
    for (size_t i = 0; i < places.count; i++) {
        const call_place *at = places.items[i];
        if (!found->parent && repeats_within_its_line(at, &places.items[i], LIST_END(&places)))
            continue;
        if (out->count == 0 || at->entry.count != out->items[out->count - 1].count)
            REQUIRE_MEMORY(LIST_ADD(out, ((level){.count = at->entry.count, .marker = at})));
        level *same = &out->items[out->count - 1];
        same->kernels += !has_launches || at->entry.kind == KIND_LAUNCH;
        same->downloads += at->entry.kind == FERRY_TO_HOST;
        same->downloaded_bytes += at->entry.kind == FERRY_TO_HOST ? at->entry.bytes / at->entry.count : 0;
        if (is_better_marker(at, same->marker))
            same->marker = at;
    }
    return FERRY_OK;
}

static void add_round(nesting *seen, uint64_t length)
{
    if (seen->rounds++ == 0)
        seen->first = length;
    seen->last = length;
    seen->empty_rounds += length == 0;
    seen->inner_calls_in_rounds += length;
    if (length > seen->length)
        seen->longest_rounds = 0;
    seen->length = max_of(seen->length, length);
    seen->longest_rounds += length == seen->length;
}

static nesting measure_nesting(const found_loop *found, const call_place *outer, const call_place *inner)
{
    nesting seen = {0};
    uint32_t pass = 0; /* of the outer level's latest call */
    for (const ordered_call *call = found->calls.items; call < LIST_END(&found->calls); call++) {
        seen.inner_calls += call->place == inner->index;
        seen.tail += call->place == inner->index;
        if (call->place != outer->index)
            continue;
        if (pass == 0)
            seen.head = seen.tail;
        else if (pass == call->pass)
            add_round(&seen, seen.tail);
        pass = call->pass;
        seen.tail = 0;
    }
    return seen;
}

static bool encloses(const nesting *seen)
{
    return seen->rounds > 0 && 3 * seen->empty_rounds <= seen->rounds &&
           3 * seen->inner_calls_in_rounds >= seen->inner_calls;
}

/* Output often comes in the first and the last step too, which shortens those rounds. */
static bool has_fixed_length(const nesting *seen)
{
    uint64_t shortened = (seen->first < seen->length) + (seen->last < seen->length);
    return seen->longest_rounds + shortened == seen->rounds && (seen->longest_rounds > 1 || shortened == 0);
}

/* The host learns that a solver has converged by a download, or by a wait. */
static bool can_learn_to_end(const found_loop *found, const level *outer)
{
    for (size_t i = 0; i < found->places.count; i++) {
        const ledger_entry *entry = &found->places.items[i]->entry;
        if ((entry->kind & (FERRY_TO_HOST | FERRY_WAIT)) && 2 * entry->count >= 3 * outer->count)
            return true;
    }
    return false;
}

static bool is_step_around_varying(const found_loop *found, const level *outer, const level *inner)
{
    bool is_short = inner->count <= MAX_STAGES * outer->count;
    if (outer->kernels >= MIN_KERNELS_IN_STEP && outer->kernels > inner->kernels)
        return true;
    if (outer->kernels == 0)
        return outer->count >= LOOP_STEPS && inner->kernels < LOOP_STEPS && !is_short &&
               can_learn_to_end(found, outer);
    return inner->kernels <= MAX_STAGES * (outer->kernels + !is_short) &&
           (is_short || can_learn_to_end(found, outer));
}

static bool is_step_around_fixed(const found_loop *found, const level *outer, const level *inner,
                                 uint64_t length)
{
    if (outer->kernels == 0)
        return false;
    if (length <= MAX_STAGES || found->name)
        return true;
    if (outer->kernels >= MIN_KERNELS_IN_STEP && outer->kernels > inner->kernels)
        return true;
    return !found->parent && found->launches && outer->count >= LOOP_STEPS &&
           2 * outer->kernels >= inner->kernels;
}

/* A step may download a number or two. Output downloads more. */
static bool is_output_around(const level *outer, const level *inner, const nesting *seen)
{
    if (outer->downloads < 2 && outer->downloaded_bytes <= MAX_RESIDUAL_BYTES)
        return false;
    if (inner->count <= MAX_STAGES * outer->count)
        return MAX_STAGES * outer->kernels < inner->kernels;
    return has_fixed_length(seen) || inner->downloads == 0;
}

/* A wide inner level is the time loop itself, which some programs run in a loop over their outputs. */
static bool is_written_as_step(const level *outer, const level *inner, source_layout layout)
{
    return layout == LAYOUT_NESTED && inner->kernels <= MAX_STAGES * (outer->kernels + 1) &&
           (outer->kernels > 0 || outer->count >= LOOP_STEPS);
}

static bool is_step_around(const found_loop *found, const level *outer, const level *inner,
                           source_layout layout)
{
    nesting seen = measure_nesting(found, outer->marker, inner->marker);
    if (!encloses(&seen) || layout == LAYOUT_CONDITIONAL)
        return false;
    /* Another loop of the same step, which mostly runs once, encloses it only by chance. */
    if (seen.empty_rounds > 1 && (loop_has_count(found, seen.rounds - seen.empty_rounds) ||
                                  loop_has_count(found, seen.rounds - seen.empty_rounds + 1)))
        return false;
    bool is_fixed = has_fixed_length(&seen);
    bool has_whole_rounds =
        inner->count == seen.length * outer->count && (seen.head == 0 || seen.head == seen.length);
    if ((!is_fixed || has_whole_rounds) && !found->parent && is_written_as_step(outer, inner, layout))
        return true;
    if (!found->name && is_output_around(outer, inner, &seen))
        return false;
    if (!is_fixed)
        return is_step_around_varying(found, outer, inner);
    if (has_whole_rounds)
        return is_step_around_fixed(found, outer, inner, seen.length);
    /* With two steps, one round lies between them and the other before or after. */
    return seen.rounds == 1 && (seen.head == 0 || seen.tail == 0) &&
           (outer->kernels >= MIN_KERNELS_IN_STEP || seen.head + seen.tail > seen.length) &&
           is_step_around_varying(found, outer, inner);
}

static const level *move_outwards(source_files *sources, const found_loop *found, const level_list *levels,
                                  const level *chosen)
{
    int tried = 0;
    bool has_moved = false;
    for (const level *outer = chosen + 1; outer < LIST_END(levels) && tried < MAX_LEVELS_TRIED; outer++) {
        /* What is skipped in a step or two, as after a test in the middle of an iteration, is no level. */
        if (3 * outer->count > 2 * chosen->count || 4 * span_of(outer->marker) < span_of(chosen->marker))
            continue;
        /* A level with a loop inside it is the step, and not a diagnostic of fewer kernels around it. */
        if (has_moved && outer->kernels < chosen->kernels)
            continue;
        tried++;
        if (is_step_around(found, outer, chosen, layout_of(sources, outer->marker, chosen->marker))) {
            chosen = outer;
            has_moved = true;
        }
    }
    return chosen;
}

/* Output that loops over its fields may launch more than the steps do. But it leaves many steps out. */
static bool is_output_beside(const found_loop *found, const level *chosen, const level *other)
{
    if (other == chosen || !chosen->downloads || !other->kernels || !found->launches ||
        2 * span_of(other->marker) < span_of(chosen->marker) || other->kernels < chosen->kernels)
        return false;
    nesting seen = measure_nesting(found, other->marker, chosen->marker);
    return !other->downloads && seen.length > 1 && 3 * seen.empty_rounds > seen.rounds;
}

static const level *choose_level(source_files *sources, const found_loop *found, const level_list *levels)
{
    const level *busiest = levels->items;
    for (const level *each = levels->items; each < LIST_END(levels); each++)
        if (each->kernels * each->count > busiest->kernels * busiest->count)
            busiest = each;
    const level *chosen = move_outwards(sources, found, levels, busiest);
    for (size_t i = 0; !found->parent && i < min_of(levels->count, MAX_LEVELS_TRIED); i++)
        if (is_output_beside(found, chosen, &levels->items[i]))
            return move_outwards(sources, found, levels, &levels->items[i]);
    return chosen;
}

static void take_known_length(found_loop *found, const level_list *levels, const loop_options *options)
{
    for (size_t i = 0; !found->parent && i < options->length_count; i++)
        for (const level *each = levels->items; each < LIST_END(levels); each++)
            if (options->lengths[i].first == found->first && options->lengths[i].steps == each->count) {
                found->marker = each->marker;
                found->steps = each->count;
            }
}

/* What is seen only in the first steps does not count, since it does not grow with the run. */
static void note_extremes(found_loop *found, const level_list *levels)
{
    found->rarest = found->busiest = found->steps;
    for (const level *each = levels->items; each < LIST_END(levels); each++) {
        if (each->kernels)
            found->busiest = max_of(found->busiest, each->count);
        if (each->count > 1 && 3 * span_of(each->marker) >= found->last - found->first)
            found->rarest = min_of(found->rarest, each->count);
    }
}

static void number_steps(found_loop *found, const run_loops *run)
{
    uint32_t step = 0;
    for (ordered_call *call = found->calls.items; call < LIST_END(&found->calls); call++) {
        if (call > found->calls.items && call->pass != call[-1].pass)
            step = 0;
        step += marks_step(found, run->places.items[call->place]);
        call->step = step;
    }
}

static void take_region(found_loop *found, const char *name)
{
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        if (at->entry.kind != KIND_STEP)
            continue;
        found->marker = found->marker ? found->marker : at;
        found->steps += at->entry.count;
        found->name = name ? name : DEFAULT_STEP;
    }
}

ferry_status marker_choose(found_loop *found, const run_loops *run)
{
    SCOPED(list_free) level_list levels = {0}, in_function = {0};
    TRY(list_levels(&levels, found, NULL));
    take_known_length(found, &levels, &run->options);
    if (!found->marker)
        take_region(found, run->options.step);
    if (!found->marker && !found->parent && run->options.step)
        TRY(list_levels(&in_function, found, run->options.step));
    if (in_function.count > 0)
        found->name = run->options.step;
    if (!found->marker) {
        found->marker = found->places.items[0];
        if (levels.count > 0)
            found->marker =
                choose_level(run->sources, found, in_function.count > 0 ? &in_function : &levels)->marker;
        found->steps = found->marker->entry.count;
    }
    note_extremes(found, &levels);
    number_steps(found, run);
    return FERRY_OK;
}
