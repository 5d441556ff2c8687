/* Each thread's stack of open regions. <ferry/region.h> pushes and pops a disabled region inline, and calls
 * this file for any other. */
#include "profile/region/stack.h"

#include "profile/region/nvtx.h"

#include <inttypes.h>
#include <string.h>

void (*profile_wait_for_devices)(void);

static uint64_t nesting_errors, regions_too_deep;
static char first_nesting_error[256];

enum { PLAINLY_TIMED = MODE_REGISTERED | MODE_TIMED };

static uint64_t entry_of(ferry_region region, unsigned mode)
{
    return (uint64_t)(mode == MODE_REGISTERED ? 0 : mode) << 32 | (uint32_t)region;
}

static ferry_region region_of(uint64_t entry)
{
    return (ferry_region)(uint32_t)entry;
}

/* The innermost open region's entry, or the STACK_MARK at the bottom if none is open. */
static uint64_t *innermost_entry(void)
{
    return ferry_open_regions_.top - (*ferry_open_regions_.top == 0);
}

static void push_entry(uint64_t entry)
{
    ferry_open_regions_.top = innermost_entry() + 1;
    *ferry_open_regions_.top = entry;
}

static uint64_t pop_entry(void)
{
    uint64_t *place = innermost_entry(), entry = *place;
    *place = 0;
    ferry_open_regions_.top = place - 1;
    return entry;
}

static void call_back(ferry_region region, bool begins)
{
    const region_callbacks *callbacks = region_callbacks_in_force();
    const region_info *about = region_describe(region);
    this_thread->is_in_callback = true;
    (begins ? callbacks->begin : callbacks->end)(about->name, about->tag, callbacks->user);
    this_thread->is_in_callback = false;
}

/* Returns whether the region does not fit the stack, and has been counted as part of the innermost. */
static bool begin_if_too_deep(profile_thread *thread, unsigned mode)
{
    if (innermost_entry() + 1 < ferry_open_regions_.limit)
        return false;
    if (thread->too_deep++ == 0)
        push_entry(STACK_MARK);
    __atomic_add_fetch(&regions_too_deep, 1, __ATOMIC_RELAXED);
    if (mode & MODE_WATCHED)
        profile_watcher->missed("it was nested deeper than Ferry's limit");
    return true;
}

static __attribute__((noinline)) void begin_with_mode(ferry_region region, unsigned mode)
{
    if (!mode)
        return;
    profile_thread *thread = this_thread ? this_thread : thread_start();
    if (!thread || begin_if_too_deep(thread, mode))
        return;
    if (thread->is_in_callback)
        mode &= ~(unsigned)MODE_CALLBACKS;
    if (thread->recorder) {
        mode = MODE_RECORDED;
        thread->recorder->record(thread->recorder, region, true);
    }
    if (mode & MODE_SYNC_BEGIN)
        profile_wait_for_devices();
    if (mode & MODE_WATCHED)
        profile_watcher->begin(region_describe(region));
    if (mode & MODE_CALLBACKS) {
        call_back(region, true);
        if (begin_if_too_deep(thread, mode)) /* the callback may have left regions of its own open */
            return;
    }
    if (mode & MODE_NVTX)
        nvtx_push_region(region_describe(region));
    if ((mode & MODE_TIMED) && !tree_enter(&thread->tree, region))
        mode &= ~(unsigned)MODE_TIMED;
    push_entry(entry_of(region, mode));
}

void ferry_region_begin_call(ferry_region region)
{
    unsigned mode = region_mode(region);
    uint64_t *top = ferry_open_regions_.top;
    if (mode == PLAINLY_TIMED && !*top && !this_thread->recorder && tree_enter(&this_thread->tree, region))
        *top = entry_of(region, PLAINLY_TIMED);
    else
        begin_with_mode(region, mode);
}

void region_begin_timed(ferry_region region)
{
    begin_with_mode(region, region_forced_mode(region));
}

static void end_innermost(profile_thread *thread)
{
    uint64_t entry = pop_entry();
    unsigned mode = (unsigned)(entry >> 32);
    if (mode & MODE_SYNC_END)
        profile_wait_for_devices();
    if (mode & MODE_TIMED)
        tree_leave(&thread->tree);
    if (mode & MODE_NVTX)
        nvtx_pop(true);
    if ((mode & MODE_CALLBACKS) && !thread->is_in_callback)
        call_back(region_of(entry), false);
    if (mode & MODE_WATCHED)
        profile_watcher->end(region_describe(region_of(entry)));
    if ((mode & MODE_RECORDED) && thread->recorder)
        thread->recorder->record(thread->recorder, region_of(entry), false);
}

static ferry_status end_out_of_order(ferry_region region)
{
    const char *name = region_describe(region)->name;
    const uint64_t *innermost = innermost_entry(), *match = innermost;
    while (*match != STACK_MARK && region_of(*match) != region)
        match--;
    if (*innermost == STACK_MARK)
        error_set("the region \"%.200s\" ended, but none is open on this thread", name);
    else
        error_set("the region \"%.200s\" ended %s \"%.200s\"", name,
                  *match == STACK_MARK ? "but is not open on this thread, whose innermost is"
                                       : "before the inner region",
                  region_describe(region_of(*innermost))->name);
    /* Closing the inner ones too keeps a forgotten end from misplacing every later region. */
    if (*match != STACK_MARK)
        while (this_thread && innermost_entry() >= match)
            end_innermost(this_thread);
    LOCKED(&region_lock);
    if (nesting_errors++ == 0)
        escape_for_terminal(first_nesting_error, sizeof first_nesting_error, ferry_last_error());
    return FERRY_ERR_NESTING;
}

static __attribute__((noinline)) ferry_status end_any(ferry_region region)
{
    profile_thread *thread = this_thread;
    if (!region_mode(region))
        return FERRY_OK;

    if (!thread)
        return end_out_of_order(region);
    if (thread->too_deep) {
        if (--thread->too_deep == 0)
            pop_entry();
        return FERRY_OK;
    }
    if (region_of(*innermost_entry()) != region)
        return end_out_of_order(region);
    end_innermost(thread);
    return FERRY_OK;
}

ferry_status ferry_region_end_call(ferry_region region)
{
    if (*ferry_open_regions_.top != entry_of(region, PLAINLY_TIMED))
        return end_any(region);
    *ferry_open_regions_.top = 0;
    tree_leave(&this_thread->tree);
    return FERRY_OK;
}

ferry_status ferry_region_pop(void)
{
    uint64_t *entry = innermost_entry();
    if (*entry == STACK_MARK && this_thread && this_thread->too_deep)
        return end_any(region_of(entry[-1]));
    REQUIRE_OR(FERRY_ERR_NESTING, *entry != STACK_MARK,
               "a region was popped, but none is open on this thread");
    return ferry_region_end(region_of(*entry));
}

const region_path *region_open_path(void)
{
    profile_thread *thread = this_thread;
    if (!thread)
        return NULL;
    const region_path *path = NULL, **known = thread->paths;
    for (const uint64_t *entry = thread->stack + 1; *entry && *entry != STACK_MARK; entry++) {
        const region_info *region = region_describe(region_of(*entry));
        if (region->built_in)
            continue;
        if (!*known || (*known)->region != region || (*known)->parent != path) {
            LOCKED(&region_lock);
            *known = path_table_extend(&live_paths, path, region);
        }
        if (!*known)
            break;
        path = *known++;
    }
    return path;
}

const region_info *region_open_with_tag(const char *tag)
{
    for (const uint64_t *entry = innermost_entry(); *entry != STACK_MARK; entry--)
        if (strcmp(region_describe(region_of(*entry))->tag, tag) == 0)
            return region_describe(region_of(*entry));
    return NULL;
}

region_recorder *region_record(region_recorder *recorder)
{
    static uint8_t none_is_off[MAX_REGIONS];
    if (!this_thread)
        return NULL;
    region_recorder *previous = this_thread->recorder;
    this_thread->recorder = recorder;
    ferry_open_regions_.is_off = recorder ? none_is_off : region_is_off;
    return previous;
}

void describe_region_mistakes(text *out)
{
    LOCKED(&region_lock);
    if (nesting_errors)
        text_add(out, "%" PRIu64 " nesting error%s. The first: %s.\n", nesting_errors, plural(nesting_errors),
                 first_nesting_error);
    uint64_t too_deep = __atomic_load_n(&regions_too_deep, __ATOMIC_RELAXED);
    if (too_deep)
        text_add(out, "%" PRIu64 " call%s nested deeper than %d, and counted as part of the region there.\n",
                 too_deep, plural(too_deep), MAX_NESTING);
}
