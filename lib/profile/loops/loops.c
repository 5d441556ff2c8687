/* Running the finder's stages, and telling the time loops from the loops of the set-up. */
#include "base/settings.h"
#include "profile/loops/parts.h"

enum {
    /* A line that runs twice may be a call of a library that launches twice. */
    MIN_STEPS = 3,
    /* A loop before the main one, which downloads nothing, may be set-up if it has fewer steps than this. */
    MAX_SET_UP_STEPS = 32,
};

loop_options loop_options_of_settings(const char *step)
{
    loop_options options = {.step = setting_text(SETTING_STEP), .warmup_steps = DEFAULT_WARMUP_STEPS};
    options.step = options.step ? string_intern(options.step) : step;
    (void)setting_read(&options.warmup_steps, SETTING_WARMUP); /* start-up refuses a wrong one */
    return options;
}

void run_loops_free(run_loops *run)
{
    for (size_t i = 0; i < run->loops.count; i++) {
        free(run->loops.items[i]->places.items);
        free(run->loops.items[i]->calls.items);
        free(run->loops.items[i]);
    }
    free(run->loops.items);
    free(run->calls.items);
    hash_map_free(&run->places);
}

static void drop_empty_loops(run_loops *run)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->loops.count; i++) {
        found_loop *each = run->loops.items[i];
        if (each->places.count > 0) {
            run->loops.items[kept++] = each;
            continue;
        }
        free(each->places.items);
        free(each);
    }
    run->loops.count = kept;
}

static ferry_status hand_out_calls(const run_loops *run)
{
    for (const ordered_call *call = run->calls.items; call < LIST_END(&run->calls); call++) {
        const call_place *at = run->places.items[call->place];
        REQUIRE_MEMORY(at->depth == 0 || at->is_shared || LIST_ADD(&at->loops[0]->calls, *call));
    }
    return FERRY_OK;
}

static uint64_t places_of_kind(const found_loop *found, ferry_kinds kinds)
{
    uint64_t count = 0;
    for (size_t i = 0; i < found->places.count; i++)
        count += (found->places.items[i]->entry.kind & kinds) != 0;
    return count;
}

/* A loop with no kernel fills tables, writes results or frees memory, unless the program has nothing else. */
static bool may_be_main(const found_loop *found, uint64_t last_launch)
{
    if (found->name || (found->launches && found->busiest >= (uint64_t)2 * MIN_STEPS))
        return found->steps > 1;
    if (found->launches)
        return found->steps >= MIN_STEPS;
    return found->steps >= (last_launch || found->places.count == 1 ? LOOP_STEPS : MIN_STEPS) &&
           last_launch < found->last &&
           (places_of_kind(found, FERRY_ALL_COPIES) > 0 || !found->marker->frees);
}

static bool has_more_work(const found_loop *a, const found_loop *b)
{
    if (!a->name != !b->name)
        return a->name;
    if (!a->launches && !b->launches)
        return a->steps * a->places.count >= b->steps * b->places.count;
    return a->launches * places_of_kind(a, KIND_LAUNCH) >= b->launches * places_of_kind(b, KIND_LAUNCH);
}

static void classify(found_loop *found, const found_loop *main)
{
    bool runs_main_kernels = loop_is_part_of(main, found) &&
                             2 * places_of_kind(found, KIND_LAUNCH) > places_of_kind(main, KIND_LAUNCH);
    found->may_be_set_up = found->last < main->first && found->steps < MAX_SET_UP_STEPS && !found->name &&
                           places_of_kind(found, FERRY_TO_HOST) == 0;
    if (found->name)
        found->is_time_loop = found->steps > 1;
    else if (found->may_be_set_up && places_of_kind(found, FERRY_TO_DEVICE | KIND_ALLOCATION) > 0)
        found->is_time_loop = false;
    else if (found->launches)
        found->is_time_loop =
            found->steps >= (runs_main_kernels && found->first > main->last ? MIN_STEPS : LOOP_STEPS);
}

static found_loop *choose_time_loops(run_loops *run)
{
    uint64_t last_launch = 0;
    for (size_t i = 0; i < run->places.count; i++)
        if (run->places.items[i]->entry.kind == KIND_LAUNCH)
            last_launch = max_of(last_launch, run->places.items[i]->last);
    found_loop *main = NULL;
    for (size_t i = 0; i < run->loops.count; i++) {
        found_loop *each = run->loops.items[i];
        if (!each->parent && may_be_main(each, last_launch) && (!main || has_more_work(each, main)))
            main = each;
    }
    for (size_t i = 0; main && i < run->loops.count; i++) {
        found_loop *each = run->loops.items[i];
        if (each == main)
            each->is_time_loop = true;
        else if (!each->parent)
            classify(each, main);
    }
    return main;
}

/* When a late call was made is not known. One that came about as often as the steps is taken to be in them.
 */
static ferry_status add_late_places(run_loops *run, found_loop *main)
{
    for (size_t i = 0; main && i < run->places.count; i++) {
        call_place *at = run->places.items[i];
        if (!at->is_late || at->entry.count < max_of(2, main->steps / 4))
            continue;
        at->is_shared = true;
        at->rates[0] = mean_rate(at, main->steps);
        TRY(loop_add_place(main, at));
    }
    return FERRY_OK;
}

ferry_status loops_find(run_loops *out, source_files *sources, uint32_t process, loop_options options)
{
    SCOPED(list_free) series_list by_thread = {0};
    out->options = options;
    out->sources = sources;
    TRY(places_read(out, &by_thread, sources->history, process));
    TRY(cycles_find_outermost(out, &by_thread));
    TRY(helpers_attach(out, &by_thread));
    drop_empty_loops(out);
    TRY(hand_out_calls(out));
    for (size_t i = 0; i < out->loops.count; i++) { /* the list grows by the inner loops */
        found_loop *each = out->loops.items[i];
        TRY(marker_choose(each, out));
        TRY(rates_measure(each, out));
        if (each->depth + 1 < MAX_LOOP_DEPTH)
            TRY(cycles_find_inner(out, each));
        if (each->parent)
            list_free(&each->calls);
    }
    found_loop *main = choose_time_loops(out);
    out->main = main;
    return add_late_places(out, main);
}

const ferry_site *loop_site(const found_loop *found)
{
    const call_stack *marker = found->marker->entry.callers;
    int common = marker->count - 1; /* outer frames that all the loop's places have */
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        if (!at->is_shared && at->rates[found->depth].period)
            common = (int)min_of((uint64_t)common, (uint64_t)call_stacks_share(marker, at->entry.callers));
    }
    return marker->frames[marker->count - 1 - common];
}
