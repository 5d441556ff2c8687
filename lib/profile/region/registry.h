/* The process's regions, and each one's mode: what its begin and end must do under the selected tags. */
#ifndef PROFILE_REGION_REGISTRY_H
#define PROFILE_REGION_REGISTRY_H

#include "base/lock.h"
#include "base/text.h"
#include "profile/region/path.h"

/** Guards the registry, the selection of tags, the table of paths, the list of threads and the growth of
 * their call trees. A thread that has entered a region at that path before does not take it. */
extern mutex region_lock;

/** The bits of a mode. A begin stores the mode in the region's stack entry, so that the end matches it even
 * if the selection changes in between. */
enum {
    MODE_REGISTERED = 1,
    MODE_TIMED = 2,
    MODE_NVTX = 4,
    MODE_SYNC_BEGIN = 8,
    MODE_SYNC_END = 16,
    MODE_WATCHED = 32,
    MODE_RECORDED = 64,
    MODE_CALLBACKS = 128,
};

/* By handle. Any thread may read an entry atomically, without the lock. */
extern uint8_t region_modes[MAX_REGIONS] PRIVATE_EXPORT(region_modes);
extern uint8_t region_is_off[MAX_REGIONS];

static inline unsigned region_mode(ferry_region region)
{
    return (uint32_t)region < MAX_REGIONS ? __atomic_load_n(&region_modes[region], __ATOMIC_ACQUIRE) : 0;
}

/** The entry of a registered handle. It never changes and is never freed. */
const region_info *region_describe(ferry_region region) PRIVATE_EXPORT(region_describe);

/** Register one of Ferry's own regions. */
ferry_region region_register_built_in(const char *name, const char *tag)
    PRIVATE_EXPORT(region_register_built_in);

/** A region of Ferry's that is registered on first use. Declare it static. */
typedef struct {
    const char *name, *tag;
    ferry_region handle;
} built_in_region;

static inline ferry_region built_in_handle(built_in_region *region)
{
    ferry_region handle = __atomic_load_n(&region->handle, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!handle, 0)) {
        handle = region_register_built_in(region->name, region->tag);
        __atomic_store_n(&region->handle, handle, __ATOMIC_RELEASE);
    }
    return handle;
}

/** The mode of a region that is timed whatever the selection. */
unsigned region_forced_mode(ferry_region region);

/** False while --profile range has paused the profile. No region is timed then, and no transfer listed. */
bool profile_is_recording(void) PRIVATE_EXPORT(profile_is_recording);
void profile_set_recording(bool recording);

/** How long the profile has been recording. Call profile_restart_clock under region_lock. */
uint64_t profile_recorded_ns(void);
void profile_restart_clock(void);

typedef struct {
    ferry_region_callback *begin, *end;
    void *user;
} region_callbacks;

/** The callbacks that were set last. Only for a region whose mode has MODE_CALLBACKS. */
const region_callbacks *region_callbacks_in_force(void);

/** The switches of ferry_set_region_flags. */
unsigned region_flags(void) PRIVATE_EXPORT(region_flags);

/** Whether any tag has ever been selected, and whether the program has registered a region. */
bool tags_were_on(void);
bool program_has_regions(void);

/** Add a line for each entry of any selection so far that covers no region, with the nearest tag. */
void describe_unmatched_tags(text *out);

/** Hooks through which guards and budgets follow the regions that they name, whatever tags are on. */
typedef struct {
    bool (*wants)(const char *name); /* may be called under region_lock */
    void (*begin)(const region_info *region);
    void (*end)(const region_info *region);
    void (*missed)(const char *why); /* a region that it wants could not be registered or begun */
} region_watcher;

/** Set at start-up, before the program registers a region. */
extern const region_watcher *profile_watcher;

#endif
