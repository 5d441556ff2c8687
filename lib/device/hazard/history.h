/* For each byte, timeline and type of access: the latest work that made it. Earlier work of that timeline
 * comes before the latest, so whatever is ordered after the latest is ordered after all of it. */
#ifndef DEVICE_HAZARD_HISTORY_H
#define DEVICE_HAZARD_HISTORY_H

#include "device/hazard/footprint.h"
#include "device/hazard/timeline.h"

/** Addresses from `start` to just before `end`. */
typedef struct {
    uintptr_t start, end;
} address_range;

/** Sorted, with a gap between any two. */
typedef LIST(address_range) address_ranges;

/** The memory that some work touches, by the type of access. */
typedef struct {
    address_ranges by[ACCESS_TYPES];
} access_set;

/** Sort it after adding to it. */
void access_set_add(access_set *to, access_type access, address_range added);
void access_set_sort(access_set *set);
void access_set_free(access_set *set);

static inline bool accesses_conflict(access_type a, access_type b)
{
    return a != b || a == ACCESS_WRITE;
}

bool address_ranges_overlap(const address_ranges *a, const address_ranges *b);

typedef struct history_search {
    /** Whether the timeline's work up to that point is of no interest. */
    bool (*skips)(struct history_search *search, timeline_point latest);
    /** Told of work whose access conflicts with the set's. It may be told several times. */
    void (*on_conflict)(struct history_search *search, timeline *on, const work_label *work, access_type its,
                        access_type ours);
} history_search;

void history_find_conflicts(const access_set *set, history_search *search);

/** Work that an implied wait covered before the work `oldest_pending` was queued is dropped on the way. */
void history_add(const access_set *set, timeline *on, const work_label *work, uint64_t oldest_pending);

/** The memory is free, and its next use is that of another allocation. */
void history_erase(address_range freed);

#endif
