/* The addresses are cut into chunks, which a hash map finds. A chunk has a layer for each timeline and type
 * of access, and a layer is a sorted list of runs of bytes. So the cost follows the number of a footprint's
 * ranges, and of the chunks that they reach, and not their bytes. */
#include "device/hazard/history.h"

#include "base/hash_map.h"
#include "base/number.h"

#include <string.h>

enum { CHUNK_BYTES = 1 << 20 };

typedef struct {
    uint32_t start, end; /* in the chunk */
    work_label work;
} run;

typedef LIST(run) run_list;

typedef struct {
    timeline_point latest;
    access_type access;
    run_list runs;
} layer;

typedef LIST(layer) chunk;

static HASH_MAP(chunk) chunks; /* by their first address */

/** The ranges of a list that reach into one chunk. The first and the last may go beyond it. */
typedef struct {
    uintptr_t base;
    const address_range *first, *end;
} chunk_part;

static int compare_starts(const void *left, const void *right)
{
    ORDER_BY(((const address_range *)left)->start, ((const address_range *)right)->start);
    return 0;
}

static void sort_and_join(address_ranges *ranges)
{
    size_t sorted = 1, kept = 0;
    while (sorted < ranges->count && ranges->items[sorted - 1].start <= ranges->items[sorted].start)
        sorted++;
    if (sorted < ranges->count)
        LIST_SORT(ranges, compare_starts);
    for (const address_range *each = ranges->items; each < LIST_END(ranges); each++)
        if (kept > 0 && each->start <= ranges->items[kept - 1].end)
            ranges->items[kept - 1].end = max_of(ranges->items[kept - 1].end, each->end);
        else
            ranges->items[kept++] = *each;
    ranges->count = kept;
}

void access_set_add(access_set *to, access_type access, address_range added)
{
    if (added.start < added.end)
        has_lost_order |= !LIST_ADD(&to->by[access], added);
}

void access_set_sort(access_set *set)
{
    for (access_type access = 0; access < ACCESS_TYPES; access++)
        sort_and_join(&set->by[access]);
}

void access_set_free(access_set *set)
{
    for (access_type access = 0; access < ACCESS_TYPES; access++)
        list_free(&set->by[access]);
}

bool address_ranges_overlap(const address_ranges *a, const address_ranges *b)
{
    for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
        if (a->items[i].end <= b->items[k].start)
            i++;
        else if (b->items[k].end <= a->items[i].start)
            k++;
        else
            return true;
    }
    return false;
}

/* Move on to the next chunk that the ranges reach. `part` starts all zero. */
static bool next_part(chunk_part *part, const address_ranges *ranges)
{
    uintptr_t from = part->end ? part->base + CHUNK_BYTES : 0;
    const address_range *first = part->end ? part->end - 1 : ranges->items;
    if (part->end && first->end <= from)
        first++;
    if (first == LIST_END(ranges))
        return false;
    part->base = max_of(from, first->start / CHUNK_BYTES * CHUNK_BYTES);
    part->first = part->end = first;
    while (part->end < LIST_END(ranges) && part->end->start < part->base + CHUNK_BYTES)
        part->end++;
    return true;
}

static run clip(const address_range *range, uintptr_t base)
{
    return (run){.start = (uint32_t)(max_of(range->start, base) - base),
                 .end = (uint32_t)min_of(range->end - base, CHUNK_BYTES)};
}

/* The first run from `first` on that ends after this offset. */
static size_t first_run_after(const run_list *runs, size_t first, uint32_t offset)
{
    if (first < runs->count && runs->items[first].end > offset)
        return first;
    return PARTITION_POINT(i, first, runs->count, runs->items[i].end <= offset);
}

static void search_layer(const layer *in, const chunk_part *part, access_type ours, history_search *search)
{
    uint64_t told = 0;
    size_t first = 0;
    for (const address_range *range = part->first; range < part->end; range++) {
        run wanted = clip(range, part->base);
        first = first_run_after(&in->runs, first, wanted.start);
        for (size_t i = first; i < in->runs.count && in->runs.items[i].start < wanted.end; i++)
            if (in->runs.items[i].work.number != told) {
                told = in->runs.items[i].work.number;
                search->on_conflict(search, in->latest.on, &in->runs.items[i].work, in->access, ours);
            }
    }
}

void history_find_conflicts(const access_set *set, history_search *search)
{
    for (access_type ours = 0; ours < ACCESS_TYPES; ours++)
        for (chunk_part part = {0}; next_part(&part, &set->by[ours]);) {
            const chunk *layers = HASH_MAP_FIND_NUMBER(&chunks, part.base);
            for (size_t i = 0; layers && i < layers->count; i++)
                if (accesses_conflict(ours, layers->items[i].access) &&
                    !search->skips(search, layers->items[i].latest))
                    search_layer(&layers->items[i], &part, ours, search);
        }
}

static void add_run(run_list *to, run added)
{
    if (added.start < added.end)
        has_lost_order |= !LIST_ADD(to, added);
}

/* Give the part's bytes to `work`, or with NULL to none. Only the runs that they span are written anew. */
static void overwrite(run_list *runs, const chunk_part *part, const work_label *work)
{
    static run_list merged;
    merged.count = 0;
    size_t first = first_run_after(runs, 0, clip(part->first, part->base).start), next = first;
    for (const address_range *range = part->first; range < part->end; range++) {
        run added = clip(range, part->base);
        for (; next < runs->count && runs->items[next].start < added.end; next++) {
            run *old = &runs->items[next];
            add_run(&merged,
                    (run){.start = old->start, .end = min_of(old->end, added.start), .work = old->work});
            if (old->end > added.end) {
                old->start = added.end;
                break;
            }
        }
        if (work)
            add_run(&merged, (run){.start = added.start, .end = added.end, .work = *work});
    }
    size_t after = runs->count - next, count = first + merged.count + after;
    if (!LIST_RESERVE(runs, count + 1)) {
        has_lost_order = true;
        return;
    }
    if (first + merged.count != next)
        memmove(&runs->items[first + merged.count], &runs->items[next], after * sizeof(run));
    if (merged.count > 0)
        memcpy(&runs->items[first], merged.items, merged.count * sizeof(run));
    runs->count = count;
}

static bool is_settled(const layer *which, uint64_t oldest_pending)
{
    return which->runs.count == 0 ||
           (which->latest.number <= which->latest.on->done && which->latest.number < oldest_pending &&
            timeline_find_waits(which->latest, oldest_pending)->is_implied);
}

static layer *find_layer(chunk *in, timeline *on, access_type access, uint64_t oldest_pending)
{
    for (size_t i = in->count; i-- > 0;)
        if (in->items[i].latest.on != on && is_settled(&in->items[i], oldest_pending)) {
            free(in->items[i].runs.items);
            in->items[i] = in->items[--in->count];
        }
    for (layer *each = in->items; each < LIST_END(in); each++)
        if (each->latest.on == on && each->access == access) {
            if (is_settled(each, oldest_pending))
                each->runs.count = 0;
            return each;
        }
    return LIST_ADD(in, (layer){.latest.on = on, .access = access}) ? LIST_END(in) - 1 : NULL;
}

void history_add(const access_set *set, timeline *on, const work_label *work, uint64_t oldest_pending)
{
    for (access_type access = 0; access < ACCESS_TYPES; access++)
        for (chunk_part part = {0}; next_part(&part, &set->by[access]);) {
            chunk *in = HASH_MAP_FIND_NUMBER(&chunks, part.base);
            if (!in)
                in = HASH_MAP_ADD_NUMBER(&chunks, part.base);
            layer *own = in ? find_layer(in, on, access, oldest_pending) : NULL;
            has_lost_order |= !own;
            if (!own)
                return;
            own->latest.number = max_of(own->latest.number, work->number);
            overwrite(&own->runs, &part, work);
        }
}

void history_erase(address_range freed)
{
    address_ranges ranges = {.items = &freed, .count = 1};
    for (chunk_part part = {0}; next_part(&part, &ranges);) {
        chunk *in = HASH_MAP_FIND_NUMBER(&chunks, part.base);
        for (size_t i = 0; in && i < in->count; i++)
            overwrite(&in->items[i].runs, &part, NULL);
    }
}
