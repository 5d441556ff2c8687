/* The live allocations are in a search tree, and the latest freed ones in a ring. The time counts additions
 * and removals. An allocation has a bit for each byte while only some of them are written. */
#include "device/backend/sim/allocations.h"

#include "base/number.h"
#include "device/backend/sim/mapping.h"

#include <search.h>
#include <stdlib.h>

enum { REMEMBERED_FREES = 4096, WORD_BITS = 64 };

typedef struct {
    known_allocation known;
    uint64_t added, removed; /* times */
    uint64_t *written_bits;
    size_t written_bytes;
} entry;

mutex allocations_lock = MUTEX_INITIALIZER;
static void *live;   /* a tsearch tree of entries */
static entry *freed; /* NULL until the table has started */
static uint64_t now, free_count, forgotten_until, written_until;
static size_t pinned_count;

void allocations_start(void)
{
    freed = calloc(REMEMBERED_FREES, sizeof *freed);
    if (!freed)
        forgotten_until = UINT64_MAX;
}

static bool holds(const entry *which, const void *address)
{
    return (uintptr_t)address - (uintptr_t)which->known.start < which->known.bytes;
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    if (holds(a, b->known.start) || holds(b, a->known.start))
        return 0;
    return (uintptr_t)a->known.start < (uintptr_t)b->known.start ? -1 : 1;
}

static entry *live_at(const void *address)
{
    entry **found = tfind(&(entry){.known = {.start = address, .bytes = 1}}, &live, compare_entries);
    return found ? *found : NULL;
}

static void finish_writing(entry *which)
{
    free(which->written_bits);
    which->written_bits = NULL;
    which->known.written = WRITTEN_ALL;
}

/* Without the memory for an entry, no later kernel can be checked. */
void allocations_add(void *start, size_t bytes, memory_kind kind, const ferry_site *site)
{
    if (!freed)
        return;
    entry *added = malloc(sizeof *added), **found = NULL;
    LOCKED(&allocations_lock);
    if (added) {
        *added =
            (entry){.known = {.start = start, .bytes = bytes, .kind = kind, .site = site}, .added = ++now};
        added->known.written = kind == MEMORY_DEVICE ? WRITTEN_NONE : WRITTEN_ALL;
        found = tsearch(added, &live, compare_entries);
    }
    if (!found || *found != added) {
        free(added);
        forgotten_until = UINT64_MAX;
        return;
    }
    pinned_count += kind == MEMORY_PINNED;
}

void allocations_remove(const void *start, const ferry_site *site)
{
    if (!freed)
        return;
    LOCKED(&allocations_lock);
    entry *gone = live_at(start), *slot = &freed[free_count % REMEMBERED_FREES];
    if (!gone)
        return;
    (void)tdelete(gone, &live, compare_entries);
    pinned_count -= gone->known.kind == MEMORY_PINNED;
    forgotten_until = max_of(forgotten_until, slot->removed);
    finish_writing(gone);
    gone->removed = ++now;
    gone->known.freed_at = site;
    *slot = *gone;
    free_count++;
    free(gone);
}

uint64_t allocations_now(void)
{
    LOCKED(&allocations_lock);
    return now;
}

bool allocations_remember(uint64_t time)
{
    LOCKED(&allocations_lock);
    return time >= forgotten_until;
}

bool allocations_have_pinned(void)
{
    LOCKED(&allocations_lock);
    return pinned_count > 0;
}

/* The latest has the age 0. NULL beyond the oldest. */
static const entry *freed_by_age(uint64_t age)
{
    return age < min_of(free_count, REMEMBERED_FREES) ? &freed[(free_count - 1 - age) % REMEMBERED_FREES]
                                                      : NULL;
}

static entry *with_assumed_writes(entry *which)
{
    if (which && which->added <= written_until)
        finish_writing(which);
    return which;
}

/* A kernel that runs beside the host may also be told of memory that is newer than its launch. */
known_allocation allocations_find(const void *address, uint64_t time)
{
    LOCKED(&allocations_lock);
    const entry *each;
    for (uint64_t age = 0; (each = freed_by_age(age)) && each->removed > time; age++)
        if (holds(each, address) && each->added <= time)
            return each->known;
    each = with_assumed_writes(live_at(address));
    return each ? each->known : (known_allocation){0};
}

typedef struct {
    uintptr_t address, distance;
    known_allocation nearest;
} nearest_search;

static void take_if_nearer(nearest_search *search, const entry *each)
{
    uintptr_t start = (uintptr_t)each->known.start;
    uintptr_t distance =
        search->address < start ? start - search->address : search->address - start - each->known.bytes;
    if (distance < search->distance) {
        search->distance = distance;
        search->nearest = each->known;
    }
}

static void visit_node(const void *node, VISIT when, void *search)
{
    if (when == postorder || when == leaf)
        take_if_nearer(search, *(entry *const *)node);
}

known_allocation allocations_find_nearest(const void *address, uint64_t time)
{
    nearest_search search = {.address = (uintptr_t)address, .distance = UINTPTR_MAX};
    LOCKED(&allocations_lock);
    const entry *each;
    for (uint64_t age = 0; (each = freed_by_age(age)); age++) {
        if (each->removed > time) {
            take_if_nearer(&search, each);
        } else if (holds(each, address)) {
            search.nearest = each->known;
            search.nearest.is_freed = true;
            return search.nearest;
        }
    }
    twalk_r(live, visit_node, &search);
    return search.nearest;
}

bool allocations_is_between(const void *address)
{
    return mapping_reaches(address);
}

/* The bits of a word for the bytes from `first` to before `end`. */
static uint64_t mask_of(size_t word, size_t first, size_t end)
{
    uint64_t mask = UINT64_MAX;
    if (word == first / WORD_BITS)
        mask <<= first % WORD_BITS;
    if (word == end / WORD_BITS)
        mask &= ~(UINT64_MAX << end % WORD_BITS);
    return mask;
}

void allocations_mark_written(const void *start, size_t bytes)
{
    if (!freed || bytes == 0)
        return;
    LOCKED(&allocations_lock);
    entry *in = with_assumed_writes(live_at(start));
    if (!in || in->known.written == WRITTEN_ALL)
        return;
    size_t first = (size_t)((const char *)start - in->known.start),
           end = min_of(first + bytes, in->known.bytes);
    if (!in->written_bits && end - first < in->known.bytes)
        in->written_bits = calloc(in->known.bytes / WORD_BITS + 1, sizeof *in->written_bits);
    for (size_t word = first / WORD_BITS; in->written_bits && word * WORD_BITS < end; word++) {
        in->written_bytes +=
            (size_t)__builtin_popcountll(mask_of(word, first, end) & ~in->written_bits[word]);
        in->written_bits[word] |= mask_of(word, first, end);
    }
    in->known.written = WRITTEN_SOME;
    if (!in->written_bits || in->written_bytes == in->known.bytes)
        finish_writing(in);
}

void allocations_assume_written(uint64_t time)
{
    LOCKED(&allocations_lock);
    written_until = max_of(written_until, time);
}

written_share allocations_written(const void *start, size_t bytes)
{
    LOCKED(&allocations_lock);
    const entry *in = with_assumed_writes(live_at(start));
    if (!in || !in->written_bits)
        return in ? in->known.written : WRITTEN_ALL;
    size_t first = (size_t)((const char *)start - in->known.start),
           end = min_of(first + bytes, in->known.bytes);
    bool has_written = false, has_unwritten = false;
    for (size_t word = first / WORD_BITS; word * WORD_BITS < end; word++) {
        has_written |= (mask_of(word, first, end) & in->written_bits[word]) != 0;
        has_unwritten |= (mask_of(word, first, end) & ~in->written_bits[word]) != 0;
    }
    if (!has_unwritten)
        return WRITTEN_ALL;
    return has_written ? WRITTEN_SOME : WRITTEN_NONE;
}
