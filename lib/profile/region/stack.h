/* Beginning and ending regions from inside the library, and asking which regions are open on this thread. */
#ifndef PROFILE_REGION_STACK_H
#define PROFILE_REGION_STACK_H

#include "profile/region/thread.h"

/** Waits for every device, for --sync-begin and --sync-end. A hook, set at start-up, since devices lie in a
 * higher layer. */
extern void (*profile_wait_for_devices)(void);

/** Begin a region that is timed whatever the selection. It ends like any other. */
void region_begin_timed(ferry_region region) PRIVATE_EXPORT(region_begin_timed);

/** The program's own regions that are open on this thread, on or off. */
const region_path *region_open_path(void) PRIVATE_EXPORT(region_open_path);

/** The innermost open region with this tag, or NULL. */
const region_info *region_open_with_tag(const char *tag) PRIVATE_EXPORT(region_open_with_tag);

/** The regions that are open on this thread and being timed, Ferry's own too. */
static inline region_path *region_timed_path(void)
{
    return this_thread && this_thread->tree.open ? (region_path *)this_thread->tree.open->path : NULL;
}

/** Remember the interned line that asked for a region which has just begun, if it is timed. */
static inline void region_note_site(ferry_region region, const ferry_site *site)
{
    region_path *path = region_timed_path();
    if (path && !__atomic_load_n(&path->site, __ATOMIC_RELAXED) && path->region->handle == region)
        __atomic_store_n(&path->site, site, __ATOMIC_RELEASE);
}

/** Remember how much device memory is in use. */
static inline void region_note_memory(uint64_t bytes)
{
    path_raise_peak(region_timed_path(), bytes);
}

/** Send this thread's regions to `recorder` from now on, or with NULL to the profile again, and return the
 *  recorder so far. A thread that records must have been started. */
region_recorder *region_record(region_recorder *recorder) PRIVATE_EXPORT(region_record);

/** Add a line for each kind of nesting error so far. A scoped region cannot return an error to its caller. */
void describe_region_mistakes(text *out);

static inline void region_scope_end(const ferry_region *region)
{
    (void)ferry_region_end(*region);
}

/** Open a registered region until the end of the block. */
#define IN_REGION(region) \
    FERRY_SCOPED_(region_scope_end, const ferry_region) = (ferry_region_begin(region), (region))

#endif
