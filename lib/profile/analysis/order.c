/* Finding loops in the order of events, and pairing waits with copies.
 *
 * A kernel marks a loop's steps if the stretches from one of its launches to the next mostly hold the same
 * kernels. Each stretch is reduced to a hash, and Boyer and Moore's majority vote finds the most common one;
 * the share of the stretches that have it is the kernel's regularity. Kernels are tried from the most
 * frequent down, so the loop is the innermost regular one. Its events are then blanked, and the search
 * repeats for the run's other phases. Last, each line's transfers are counted by the step that they fall in.
 *
 * The same vote gives each line of waits the copy that is most often next to it. */
#include "profile/analysis/order.h"

#include "base/number.h"
#include "profile/region/registry.h"

#include <stdlib.h>

/** A launch is odd: a hash of its kernel. A transfer is even: twice its row's number. */
typedef uint32_t event_code;

enum {
    /* Each candidate and each loop costs passes over all events, so these two bound the time of a report. */
    MAX_CANDIDATES = 32,
    MAX_LOOPS = 4,
    /* One or two kernels may have the same count by chance. So many are taken for the body of a time step. */
    MIN_KERNELS_IN_STEP = 3,
    /* A loop with less than 1 / this of the longest loop's events belongs to the set-up. */
    SET_UP_RATIO = 2,
    /* So many other waits may stand between a wait and its copy, as when a program waits for each stream. */
    MAX_WAITS_BETWEEN = 3,
};

/* A loop needs more than this regularity. Steps of up to three kinds in turn, as in a Runge-Kutta scheme,
 * pass. */
static const double MIN_REGULARITY = 0.3;
/* This much ends the search. It allows for steps that do something more, such as output in every fourth. */
static const double ENOUGH_REGULARITY = 0.7;
/* A wait belongs to a copy if it is next to it this often. The rest allows for steps in which the copy is
 * skipped. */
static const double MIN_ADJACENT_SHARE = 0.75;

bool keeps_order;
static event_code events[MAX_ORDERED_EVENTS]; /* pages that are never touched cost nothing */
static uint64_t event_count;

static void note(event_code code)
{
    if (!keeps_order || !profile_is_recording() ||
        __atomic_load_n(&event_count, __ATOMIC_RELAXED) >= MAX_ORDERED_EVENTS)
        return;
    uint64_t index = __atomic_fetch_add(&event_count, 1, __ATOMIC_RELAXED);
    if (index < MAX_ORDERED_EVENTS)
        __atomic_store_n(&events[index], code, __ATOMIC_RELAXED);
}

void order_note_launch(const void *kernel)
{
    note((event_code)hash_mix(0, (uintptr_t)kernel) | 1);
}

void order_note_transfer(row_number row)
{
    note(2 * row);
}

void order_reset(void)
{
    __atomic_store_n(&event_count, 0, __ATOMIC_RELAXED);
}

/** A copy of the events, in which a transfer has its line's number in place of its row's. */
typedef struct {
    event_code *items;
    size_t count;
    line_groups *lines;
    bool has_launches; /* without any, transfers mark the steps */
} sequence;

static void sequence_free(sequence *in)
{
    free(in->items);
}

static line_group *line_of(const sequence *in, event_code code)
{
    return code % 2 || code == 0 ? NULL : &in->lines->groups.items[code / 2 - 1];
}

static bool may_mark_steps(const sequence *in, event_code code)
{
    return in->has_launches ? code % 2 : code != 0;
}

typedef struct {
    event_code code;
    size_t count, first, last;
} marker;

typedef HASH_MAP(marker) marker_map;

static ferry_status count_markers(marker_map *out, const sequence *in)
{
    for (size_t i = 0; i < in->count; i++) {
        event_code code = in->items[i];
        if (!may_mark_steps(in, code))
            continue;
        marker *known = HASH_MAP_FIND_NUMBER(out, code);
        if (!known) {
            REQUIRE_MEMORY(known = HASH_MAP_ADD_NUMBER(out, code));
            *known = (marker){.code = code, .first = i};
        }
        known->count++;
        known->last = i;
    }
    return FERRY_OK;
}

/* The earliest of the most frequent markers that come less often than `limit`. */
static const marker *next_candidate(const marker_map *markers, size_t limit)
{
    const marker *best = NULL;
    for (size_t i = 0; i < markers->count; i++)
        if (markers->items[i]->count < limit && markers->items[i]->count >= LOOP_STEPS &&
            (!best || markers->items[i]->count > best->count))
            best = markers->items[i];
    return best;
}

/* The hash of the step that begins at `*at`, which moves on to the next. The order within it plays no part.
 */
static uint64_t hash_step(const sequence *in, size_t *at)
{
    uint64_t sum = 0;
    event_code start = in->items[*at];
    while (in->items[++*at] != start)
        sum += may_mark_steps(in, in->items[*at]) ? hash_mix(0, in->items[*at]) : 0;
    return sum;
}

/* The share of the steps that are like the most common one, which Boyer and Moore's vote finds. */
static double regularity(const sequence *in, const marker *by)
{
    uint64_t common = 0;
    size_t majority_votes = 0, alike = 0;
    for (size_t at = by->first; at < by->last;) {
        uint64_t step = hash_step(in, &at);
        common = majority_votes ? common : step;
        majority_votes = step == common ? majority_votes + 1 : majority_votes - 1;
    }
    for (size_t at = by->first; at < by->last;)
        alike += hash_step(in, &at) == common;
    /* One line that copies again and again, with nothing known in between, may be filling a table. */
    return common == 0 && !in->has_launches ? 0 : (double)alike / (double)(by->count - 1);
}

/* `out->count` is 0 if there is no loop. */
static ferry_status find_loop(marker *out, const sequence *in)
{
    SCOPED(hash_map_free) marker_map markers = {0};
    TRY(count_markers(&markers, in));
    *out = (marker){0};
    double best = MIN_REGULARITY;
    const marker *next = next_candidate(&markers, SIZE_MAX);
    for (int tried = 0; next && tried < MAX_CANDIDATES && best < ENOUGH_REGULARITY;
         tried++, next = next_candidate(&markers, next->count)) {
        double share = regularity(in, next);
        if (share > best) {
            best = share;
            *out = *next;
        }
    }
    return FERRY_OK;
}

/* A step's events may come before its marker as well as after it. */
static void loop_bounds(size_t *first, size_t *end, const sequence *in, const marker *loop)
{
    size_t step = (loop->last - loop->first) / (loop->count - 1);
    *first = loop->first - min_of(loop->first, step);
    *end = min_of(loop->last + step + 1, in->count);
}

// The analyser follows neither SCOPED nor LIST_RESERVE.
// NOLINTBEGIN(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc)

/** For each line: in how many steps it ran, and the latest of them. */
typedef struct {
    size_t steps, latest;
} steps_seen;

/* A line belongs to a loop in whose every step it runs, and otherwise to the one with most of its steps. */
static ferry_status count_steps(const sequence *in, const marker *loop)
{
    SCOPED(list_free) LIST(steps_seen) by_line = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&by_line, in->lines->groups.count + 1));
    steps_seen *seen = by_line.items;
    size_t first, end, step = 1;
    loop_bounds(&first, &end, in, loop);
    for (size_t i = first; i < end; i++) {
        step += in->items[i] == loop->code;
        steps_seen *line = line_of(in, in->items[i]) ? &seen[in->items[i] / 2] : NULL;
        if (line && line->latest != step)
            *line = (steps_seen){.steps = line->steps + 1, .latest = step};
    }
    for (size_t i = 0; i < in->lines->groups.count; i++) {
        transfer_facts *facts = &in->lines->groups.items[i].first->facts;
        size_t steps = min_of(seen[i + 1].steps, loop->count);
        bool is_full = is_nearly_all(steps, loop->count),
             was_full = is_nearly_all(facts->steps, facts->loop_steps);
        if (is_full != was_full ? is_full : steps > facts->steps) {
            facts->steps = steps;
            facts->loop_steps = loop->count;
        }
    }
    return FERRY_OK;
}

static int most_frequent_first(const void *left, const void *right)
{
    const marker *a = *(const marker *const *)left, *b = *(const marker *const *)right;
    ORDER_BY(b->count, a->count);
    return (a->first > b->first) - (a->first < b->first);
}

/* A time step may hold inner loops of changing length. It shows as the count that the most kernels have in
 * common. */
static ferry_status find_time_step(marker *out, const sequence *in)
{
    SCOPED(hash_map_free) marker_map markers = {0};
    TRY(count_markers(&markers, in));
    *out = (marker){0};
    LIST_SORT(&markers, most_frequent_first);
    for (size_t first = 0, end = 0, most = MIN_KERNELS_IN_STEP - 1;
         first < markers.count && markers.items[first]->count >= LOOP_STEPS; first = end) {
        while (end < markers.count && markers.items[end]->count == markers.items[first]->count)
            end++;
        if (end - first > most) {
            most = end - first;
            *out = *markers.items[first];
        }
    }
    return FERRY_OK;
}

/* The events from a marker's first launch to its last. */
static size_t span_of(const marker *loop)
{
    return loop->last - loop->first + 1;
}

static ferry_status find_loops(const sequence *in)
{
    marker loops[MAX_LOOPS + 1];
    size_t count = 0, longest = 0;
    SCOPED(sequence_free) sequence rest = *in;
    REQUIRE_MEMORY(rest.items = malloc(in->count * sizeof *in->items));
    memcpy(rest.items, in->items, in->count * sizeof *in->items);
    for (; count < MAX_LOOPS; count++) {
        TRY(find_loop(&loops[count], &rest));
        if (!loops[count].count)
            break;
        memset(rest.items + loops[count].first, 0, span_of(&loops[count]) * sizeof *rest.items);
        longest = max_of(longest, span_of(&loops[count]));
    }
    /* Without a loop, all that is known is that a line repeats. */
    for (line_group *each = in->lines->groups.items; count == 0 && each < LIST_END(&in->lines->groups);
         each++)
        each->first->facts.steps = each->count;
    if (in->has_launches)
        TRY(find_time_step(&loops[count++], in));
    for (size_t i = 0; i < count; i++)
        if (loops[i].count && SET_UP_RATIO * span_of(&loops[i]) >= longest)
            TRY(count_steps(in, &loops[i]));
    return FERRY_OK;
}

static bool is_crossing(const line_group *line)
{
    return line && (line->first->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)) &&
           line->first->reason != FERRY_REASON_MANAGED;
}

static bool is_wait(const line_group *line)
{
    return line && line->first->kind == FERRY_WAIT;
}

/* The copy just before a wait, or else the download just after it. A few other waits may stand between. */
static line_group *adjacent_copy(const sequence *in, size_t wait)
{
    size_t before = wait, after = wait;
    while (before > 0 && wait - before <= MAX_WAITS_BETWEEN && is_wait(line_of(in, in->items[before])))
        before--;
    while (after + 1 < in->count && after - wait <= MAX_WAITS_BETWEEN &&
           is_wait(line_of(in, in->items[after])))
        after++;
    line_group *earlier = line_of(in, in->items[before]), *later = line_of(in, in->items[after]);
    if (is_crossing(earlier))
        return earlier;
    return is_crossing(later) && later->first->kind == FERRY_TO_HOST ? later : NULL;
}

/** For each line of waits: how often it came, and how often next to its `copy`. */
typedef struct {
    size_t count, majority_votes, adjacent_count;
} wait_pairing;

/* A download into pinned memory is often waited for a step later, by a line that comes as often. */
static line_group *download_as_frequent(const line_groups *lines, const line_group *wait)
{
    if (wait->first->facts.steps < LOOP_STEPS)
        return NULL;
    for (line_group *each = lines->groups.items; each < LIST_END(&lines->groups); each++)
        if (each->first->kind == FERRY_TO_HOST && each->first->reason == FERRY_REASON_FOREIGN &&
            !each->first->pageable && each->count + 1 >= wait->count && each->count <= wait->count + 1)
            return each;
    return NULL;
}

/* The first pass is the vote, and the second counts how often its winner is next to the wait. */
static ferry_status pair_waits(const sequence *in)
{
    SCOPED(list_free) LIST(wait_pairing) by_line = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&by_line, in->lines->groups.count + 1));
    wait_pairing *waits = by_line.items;
    for (int is_counting = 0; is_counting <= 1; is_counting++)
        for (size_t i = 0; i < in->count; i++) {
            line_group *wait = line_of(in, in->items[i]);
            if (!is_wait(wait))
                continue;
            wait_pairing *of = &waits[in->items[i] / 2];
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
            wait->copy = download_as_frequent(in->lines, wait);
    }
    return FERRY_OK;
}

ferry_status order_find_loops(line_groups *lines)
{
    uint64_t count = __atomic_load_n(&event_count, __ATOMIC_RELAXED);
    SCOPED(sequence_free) sequence all = {.count = min_of(count, MAX_ORDERED_EVENTS), .lines = lines};
    if (all.count == 0 || lines->groups.count == 0)
        return FERRY_OK;
    REQUIRE_MEMORY(all.items = calloc(all.count, sizeof *all.items));
    for (size_t i = 0; i < all.count; i++) {
        event_code code = __atomic_load_n(&events[i], __ATOMIC_RELAXED);
        all.has_launches |= code % 2;
        if (code % 2)
            all.items[i] = code;
        else if (group_of_row(lines, code / 2))
            all.items[i] = 2 * lines->group_numbers[code / 2];
    }
    TRY(find_loops(&all));
    return pair_waits(&all);
}

// NOLINTEND(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc)
