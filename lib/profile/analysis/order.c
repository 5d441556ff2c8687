/* Giving a snapshot's lines what the finder of loops found, and pairing waits with copies.
 *
 * Boyer and Moore's majority vote gives each line of waits the copy that is most often next to it. */
#include "profile/analysis/order.h"

#include "base/number.h"

#include <stdlib.h>

/** So many other waits may stand between a wait and its copy, as when a program waits for each stream. */
enum { MAX_WAITS_BETWEEN = 3 };

/* A wait belongs to a copy if it is next to it this often. The rest allows for steps in which the copy is
 * skipped. */
static const double MIN_ADJACENT_SHARE = 0.75;

/** What a line did in the loop that is being counted. */
typedef struct {
    uint64_t steps, iterations;
    const ordered_call *latest;
} line_steps;

typedef struct {
    run_loops run;
    line_groups *lines;
    LIST(line_group *) groups; /* by the index of a place */
} sequence;

static void sequence_free(sequence *in)
{
    run_loops_free(&in->run);
    free(in->groups.items);
}

static line_group *line_at(const sequence *in, size_t position)
{
    return in->groups.items[in->run.calls.items[position].place];
}

// The analyser follows neither SCOPED nor LIST_RESERVE.
// NOLINTBEGIN(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc)

static uint64_t key_of(const void *stack_or_site, const ledger_entry *entry)
{
    return hash_mix(hash_mix(entry->kind, entry->reason), (uintptr_t)stack_or_site);
}

/* The rows of Ferry's own calls have no callers, but their places do. */
static ferry_status find_lines(sequence *in, const transfer_rows *rows)
{
    SCOPED(hash_map_free) HASH_MAP(line_group *) by_key = {0};
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++) {
        uint64_t key = key_of(row->callers ? (const void *)row->callers : row->site, row);
        line_group **group = HASH_MAP_FIND_NUMBER(&by_key, key);
        REQUIRE_MEMORY(group || (group = HASH_MAP_ADD_NUMBER(&by_key, key)));
        *group = group_of_row(in->lines, row->number);
    }
    for (size_t i = 0; i < in->run.places.count; i++) {
        const ledger_entry *entry = &in->run.places.items[i]->entry;
        line_group **group = HASH_MAP_FIND_NUMBER(&by_key, key_of(entry->callers, entry));
        group = group ? group : HASH_MAP_FIND_NUMBER(&by_key, key_of(entry->site, entry));
        in->groups.items[i] = group ? *group : NULL;
    }
    return FERRY_OK;
}

typedef HASH_MAP(line_steps) steps_by_group;

static uint64_t iterations_around(const call_place *at)
{
    for (int depth = at->depth; depth-- > 1;)
        if (at->loops[depth]->converges && at->rates[depth].period)
            return at->loops[depth]->steps;
    return 0;
}

/* Returns whether the order of all the loop's steps is known. */
static bool count_ordered_steps(steps_by_group *seen, const sequence *in, const found_loop *found)
{
    uint64_t ordered_steps = 0;
    for (const ordered_call *call = found->calls.items; call < LIST_END(&found->calls); call++) {
        ordered_steps += call->step > 0 && (call == found->calls.items || call->step != call[-1].step);
        line_steps *line = HASH_MAP_FIND_NUMBER(seen, in->groups.items[call->place]);
        if (!line || !in->run.places.items[call->place]->rates[0].period)
            continue;
        line->steps += !line->latest || line->latest->step != call->step || line->latest->pass != call->pass;
        line->latest = call;
    }
    return ordered_steps >= found->steps;
}

/* A line belongs to a loop in whose every step it runs, and otherwise to the one with most of its steps. */
static void offer_steps(transfer_facts *facts, uint64_t steps, uint64_t iterations, const found_loop *found)
{
    steps = min_of(steps, found->steps);
    bool is_full = is_nearly_all(steps, found->steps),
         was_full = is_nearly_all(facts->steps, facts->loop_steps);
    if (is_full != was_full ? is_full : steps > facts->steps) {
        facts->steps = steps;
        facts->loop_steps = found->steps;
        facts->iterations = iterations;
    }
}

static ferry_status count_steps(const sequence *in, const found_loop *found)
{
    SCOPED(hash_map_free) steps_by_group seen = {0};
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        const line_group *group = in->groups.items[at->index];
        if (!group || !at->rates[0].period)
            continue;
        line_steps *line = HASH_MAP_FIND_NUMBER(&seen, group);
        REQUIRE_MEMORY(line || (line = HASH_MAP_ADD_NUMBER(&seen, group)));
        line->iterations += iterations_around(at);
    }
    bool is_all_ordered = count_ordered_steps(&seen, in, found);
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        const line_group *group = in->groups.items[at->index];
        const line_steps *line = HASH_MAP_FIND_NUMBER(&seen, group);
        if (!line || !at->rates[0].period)
            continue;
        uint64_t steps = at->rates[0].count_varies ? at->entry.count : at->entry.count / at->rates[0].count;
        offer_steps(&group->first->facts, is_all_ordered && !at->is_shared ? line->steps : steps,
                    line->iterations, found);
    }
    return FERRY_OK;
}

static bool is_crossing(const line_group *line)
{
    return line && (line->first->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)) &&
           !(line->first->reason & (FERRY_REASON_MANAGED | FERRY_REASON_PINNED));
}

static bool is_wait(const line_group *line)
{
    return line && line->first->kind == FERRY_WAIT;
}

/* The copy just before a wait, or else the download just after it. A few other waits may stand between. */
static line_group *adjacent_copy(const sequence *in, size_t wait)
{
    size_t before = wait, after = wait;
    while (before > 0 && wait - before <= MAX_WAITS_BETWEEN && is_wait(line_at(in, before)))
        before--;
    while (after + 1 < in->run.calls.count && after - wait <= MAX_WAITS_BETWEEN &&
           is_wait(line_at(in, after)))
        after++;
    line_group *earlier = line_at(in, before), *later = line_at(in, after);
    if (is_crossing(earlier))
        return earlier;
    return is_crossing(later) && later->first->kind == FERRY_TO_HOST ? later : NULL;
}

/** For each line: its first and last place in the order, from 1. For one of waits: how often it came, and how
 * often next to its `copy`. */
typedef struct {
    size_t first, last;
    size_t count, majority_votes, adjacent_count;
} wait_pairing;

/* A download into pinned memory is often waited for a step later, by a line that comes as often in the same
 * part of the run. */
static line_group *download_as_frequent(const line_groups *lines, const wait_pairing *seen,
                                        const line_group *wait)
{
    if (wait->first->facts.steps < LOOP_STEPS)
        return NULL;
    const wait_pairing *own = &seen[wait - lines->groups.items + 1];
    for (line_group *each = lines->groups.items; each < LIST_END(&lines->groups); each++) {
        const wait_pairing *other = &seen[each - lines->groups.items + 1];
        if (each->first->kind == FERRY_TO_HOST && each->first->reason == FERRY_REASON_FOREIGN &&
            !each->first->pageable && each->count + 1 >= wait->count && each->count <= wait->count + 1 &&
            other->first < own->last && own->first < other->last)
            return each;
    }
    return NULL;
}

/* The first pass is the vote, and the second counts how often its winner is next to the wait. */
static ferry_status pair_waits(const sequence *in)
{
    SCOPED(list_free) LIST(wait_pairing) by_line = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&by_line, in->lines->groups.count + 1));
    wait_pairing *waits = by_line.items;
    for (int is_counting = 0; is_counting <= 1; is_counting++)
        for (size_t i = 0; i < in->run.calls.count; i++) {
            line_group *wait = line_at(in, i);
            if (!wait)
                continue;
            wait_pairing *of = &waits[wait - in->lines->groups.items + 1];
            of->first = of->first ? of->first : i + 1;
            of->last = i + 1;
            if (!is_wait(wait))
                continue;
            line_group *copy = adjacent_copy(in, i);
            if (is_counting) {
                of->count++;
                of->adjacent_count += copy == wait->copy;
            } else {
                wait->copy = of->majority_votes ? wait->copy : copy;
                of->majority_votes = copy == wait->copy ? of->majority_votes + 1 : of->majority_votes - 1;
            }
        }
    for (size_t i = 0; i < in->lines->groups.count; i++) {
        line_group *wait = &in->lines->groups.items[i];
        if (is_wait(wait) && (!wait->copy || (double)waits[i + 1].adjacent_count <
                                                 MIN_ADJACENT_SHARE * (double)waits[i + 1].count))
            wait->copy = download_as_frequent(in->lines, waits, wait);
    }
    return FERRY_OK;
}

ferry_status order_find_loops(ledger_snapshot *out, line_groups *lines)
{
    uint32_t process;
    const journal *history = history_of_process(&process);
    SCOPED(sequence_free) sequence all = {.lines = lines};
    if (!history)
        return FERRY_OK;
    SCOPED(source_files_free) source_files sources = {.history = history};
    TRY(loops_find(&all.run, &sources, process, loop_options_of_settings(NULL)));
    REQUIRE_MEMORY(LIST_RESERVE(&all.groups, all.run.places.count + 1));
    TRY(find_lines(&all, &out->stacks));
    for (size_t i = 0; i < all.run.loops.count; i++)
        if (all.run.loops.items[i]->is_time_loop)
            TRY(count_steps(&all, all.run.loops.items[i]));
    const found_loop *main = all.run.main;
    if (main)
        out->step = (step_summary){.steps = main->steps, .name = main->name, .site = loop_site(main)};
    /* Without a loop, all that is known is that a line repeats. */
    for (line_group *each = lines->groups.items; !main && each < LIST_END(&lines->groups); each++)
        each->first->facts.steps = each->count;
    return pair_waits(&all);
}

// NOLINTEND(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc)
