/* Vector clocks, and each timeline's records of the host's waits. */
#include "device/hazard/timeline.h"

#include "base/number.h"

#include <string.h>

enum { MAX_CLOSED = 256, MAX_CLAIMS = 64, MAX_RECORDS = 4096 };

timeline_list all_timelines;
bool has_lost_order;
static timeline_list closed; /* oldest first */

static size_t place_of(const vector_clock *clock, const timeline *on)
{
    return PARTITION_POINT(i, 0, clock->count, (uintptr_t)clock->items[i].on < (uintptr_t)on);
}

bool vector_clock_covers(const vector_clock *clock, timeline_point at)
{
    size_t place = place_of(clock, at.on);
    return place < clock->count && clock->items[place].on == at.on && clock->items[place].number >= at.number;
}

static void drop_done(vector_clock *clock)
{
    size_t kept = 0;
    for (const timeline_point *each = clock->items; each < LIST_END(clock); each++)
        if (each->number > each->on->done)
            clock->items[kept++] = *each;
    clock->count = kept;
}

void vector_clock_advance(vector_clock *clock, timeline_point to)
{
    if (to.number <= to.on->done)
        return;
    size_t place = place_of(clock, to.on);
    if (place < clock->count && clock->items[place].on == to.on) {
        clock->items[place].number = max_of(clock->items[place].number, to.number);
        return;
    }
    if (clock->count == clock->capacity) {
        drop_done(clock);
        place = place_of(clock, to.on);
    }
    if (!LIST_RESERVE(clock, clock->count + 1)) {
        has_lost_order = true;
        return;
    }
    memmove(&clock->items[place + 1], &clock->items[place], (clock->count++ - place) * sizeof to);
    clock->items[place] = to;
}

void vector_clock_merge(vector_clock *into, const vector_clock *from)
{
    for (size_t i = 0; into != from && i < from->count; i++)
        vector_clock_advance(into, from->items[i]);
}

/* Treat its work as done from its latest wait on. That hides what the wait orders, so the wait must stay. */
static void retire(timeline *old)
{
    const wait_record *wait = timeline_furthest_wait(old, UINT64_MAX);
    wait_keep(wait ? wait->line : NULL, &(wait_purpose){.kind = PURPOSE_UNKNOWN});
    uint64_t ended = old->waits.count > 0 ? LIST_END(&old->waits)[-1].ended : old->latest;
    timeline_add_wait(old, (wait_record){.line = &implied_waits, .covers = old->latest, .ended = ended}, 0);
}

/* A program may create a stream in each step. Past a limit, the oldest that it has waited for is used again.
 */
timeline *timeline_open(void)
{
    for (size_t i = 0; i < closed.count; i++) {
        timeline *old = closed.items[i];
        if (old->done < old->latest && (closed.count < MAX_CLOSED || old->waited < old->latest))
            continue;
        if (old->done < old->latest)
            retire(old);
        memmove(&closed.items[i], &closed.items[i + 1], (--closed.count - i) * sizeof(timeline *));
        return old;
    }
    timeline *added = calloc(1, sizeof *added);
    if (added && LIST_ADD(&all_timelines, added))
        return added;
    free(added);
    has_lost_order = true;
    return NULL;
}

void timeline_close(timeline *which)
{
    (void)LIST_ADD(&closed, which); /* or it is not used again */
}

static void settle_claims(timeline *of, const wait_record *wait)
{
    size_t kept = 0;
    for (wait_claim *claim = of->claims.items; claim < LIST_END(&of->claims); claim++) {
        if (claim->first <= wait->covers) {
            wait_keep(wait->line, &claim->purpose);
            claim->first = wait->covers + 1;
        }
        if (claim->last > wait->covers)
            of->claims.items[kept++] = *claim;
    }
    of->claims.count = kept;
}

static bool replaces(const wait_record *later, const wait_record *earlier)
{
    return later->covers >= earlier->covers &&
           (later->line == earlier->line || later->line == &implied_waits);
}

/* Drop each record that a later one replaces for all the work that has yet to be checked. */
static void drop_replaced(timeline *of, uint64_t oldest_pending)
{
    size_t usable = PARTITION_POINT(i, 0, of->waits.count, of->waits.items[i].ended < oldest_pending),
           kept = 0;
    for (size_t i = 0; i < of->waits.count; i++)
        if (i + 1 >= usable || !replaces(&of->waits.items[usable - 1], &of->waits.items[i]))
            of->waits.items[kept++] = of->waits.items[i];
    of->waits.count = kept;
}

/* Work that runs for the whole program would keep every record. Past a limit, an earlier wait is therefore
 * taken to have covered what a later one does. That may hide a race, so no wait is judged. */
static bool absorb(timeline *to, const wait_record *added)
{
    for (size_t i = to->waits.count; to->waits.count >= MAX_RECORDS && i-- > 0;)
        if (to->waits.items[i].line == added->line) {
            to->waits.items[i].covers = added->covers;
            waits_give_up();
            return true;
        }
    return false;
}

void timeline_add_wait(timeline *to, wait_record added, uint64_t oldest_pending)
{
    to->waited = max_of(to->waited, added.covers);
    to->awaited = max_of(to->awaited, added.covers);
    if (added.line == &implied_waits)
        to->done = max_of(to->done, added.covers);
    if (wait_is_certain(added.line->kind))
        settle_claims(to, &added);
    for (size_t i = to->waits.count; i-- > 0;)
        if (replaces(&to->waits.items[i], &added))
            return;
    if (!absorb(to, &added))
        has_lost_order |= !LIST_ADD(&to->waits, added);
    drop_replaced(to, oldest_pending);
}

const ordering_waits *timeline_find_waits(timeline_point earlier, uint64_t later)
{
    static ordering_waits found;
    found = (ordering_waits){.lines = {.items = found.lines.items, .capacity = found.lines.capacity}};
    for (const wait_record *wait = earlier.on->waits.items; wait < LIST_END(&earlier.on->waits); wait++) {
        if (wait->covers < earlier.number || wait->ended >= later)
            continue;
        if (wait->line->kind == WAIT_IMPLIED)
            found.is_implied = true;
        else if (wait->line->kind == WAIT_EXPLICIT)
            has_lost_order |= !LIST_ADD(&found.lines, wait->line);
        else if (!found.uncertain || wait->line->kind < found.uncertain->kind)
            found.uncertain = wait->line;
    }
    return &found;
}

void timeline_keep_wait_for(timeline_point work, uint64_t now, const wait_purpose *purpose)
{
    const ordering_waits *found = timeline_find_waits(work, now + 1);
    if (found->is_implied)
        return;
    if (found->lines.count > 0) {
        waits_keep_one_of(&found->lines, purpose);
        return;
    }
    wait_claim claim = {.first = work.number, .last = work.number, .purpose = *purpose};
    if (work.on->claims.count < MAX_CLAIMS) {
        has_lost_order |= !LIST_ADD(&work.on->claims, claim);
        return;
    }
    wait_claim *last = LIST_END(&work.on->claims) - 1;
    last->first = min_of(last->first, work.number);
    last->last = max_of(last->last, work.number);
}

const wait_record *timeline_furthest_wait(const timeline *of, uint64_t later)
{
    const wait_record *furthest = NULL;
    for (const wait_record *wait = of->waits.items; wait < LIST_END(&of->waits) && wait->ended < later;
         wait++)
        if (wait_is_certain(wait->line->kind) && (!furthest || wait->covers >= furthest->covers))
            furthest = wait;
    return furthest;
}
