/* A program's NVTX ranges as regions, with the tag "nvtx" or "nvtx.<domain>". Pushes and pops nest within a
 * domain only, and starts and ends not at all, so the latter are only marker activities. */
#include "profile/observe/nvtx/ranges.h"

#include "base/clock.h"
#include "base/notes.h"
#include "base/site.h"
#include "profile/ledger/blind_spot.h"
#include "profile/observe/activity_log.h"
#include "profile/observe/observer.h"
#include "profile/region/stack.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STARTED_RANGES = 1 << 20 }; /* open at once */

typedef struct {
    const char *tag;
    ferry_region region;
    uint64_t start;
} open_range;

typedef struct {
    size_t count; /* may pass the stack's length */
    open_range stack[MAX_NESTING];
} thread_ranges;

static pthread_key_t ranges_key;

/** A range that is started and ended. The low half of its id is its place, from 1. */
typedef struct {
    open_range range;
    uint64_t id;        /* 0 if the place is free */
    uint32_t next_free; /* a place, or 0 */
} started_range;

/* Under observe_lock. */
static LIST(started_range) started;
static uint32_t first_free;

static void create_key(void)
{
    (void)pthread_key_create(&ranges_key, free);
}

static thread_ranges *ranges_of_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    return pthread_getspecific(ranges_key);
}

static const char *tag_of(const char *domain)
{
    static const char plain[] = "nvtx";
    return domain ? domain : plain;
}

const char *range_domain(const char *name)
{
    char tag[200];
    (void)snprintf(tag, sizeof tag, "nvtx.%.150s", name ? name : "");
    for (char *c = tag; (c = strpbrk(c, ",* \t"));)
        *c = '_';
    return string_intern(tag);
}

ferry_region range_region(const char *domain, const char *name)
{
    char cut[MAX_NAME_BYTES + 1];
    if (name && strnlen(name, sizeof cut) == sizeof cut) {
        (void)snprintf(cut, sizeof cut, "%.*s", MAX_NAME_BYTES, name);
        name = cut;
    }
    return ferry_region_register_at((ferry_site){0}, name && *name ? name : "(unnamed)", tag_of(domain));
}

static void mark(ferry_region region, uint64_t start, uint64_t end)
{
    if (region && observer_enabled().activities >> ACTIVITY_MARKER & 1)
        observer_add_activity((activity){
            .kind = ACTIVITY_MARKER, .name = region_describe(region)->name, .start = start, .end = end});
}

/* What a push and a pop return: NVTX counts the ranges of each domain apart. */
static int level_in(const thread_ranges *open, const char *domain)
{
    int level = 0;
    for (size_t i = 0; i < open->count; i++)
        level += i >= MAX_NESTING || open->stack[i].tag == tag_of(domain);
    return level;
}

int range_push(const char *domain, ferry_region region)
{
    thread_ranges *open = ranges_of_thread();
    if (!open && (!(open = calloc(1, sizeof *open)) || pthread_setspecific(ranges_key, open) != 0)) {
        free(open);
        return -1;
    }
    if (open->count < MAX_NESTING) {
        open->stack[open->count] = (open_range){.tag = tag_of(domain), .region = region, .start = clock_ns()};
        ferry_region_begin(open->stack[open->count].region);
    }
    if (open->count++ == MAX_NESTING)
        blind_spot_add("NVTX ranges nested deeper than %d are not regions.", MAX_NESTING);
    return level_in(open, domain) - 1;
}

/* Ranges of other domains that began later outlive this one: they end with it, and begin again. */
int range_pop(const char *domain)
{
    thread_ranges *open = ranges_of_thread();
    if (open && open->count > MAX_NESTING) {
        open->count--;
        return level_in(open, domain);
    }
    size_t after = open ? open->count : 0;
    while (after > 0 && open->stack[after - 1].tag != tag_of(domain))
        after--;
    if (after == 0)
        return -1;
    for (size_t i = open->count; i >= after; i--)
        (void)ferry_region_end(open->stack[i - 1].region);
    mark(open->stack[after - 1].region, open->stack[after - 1].start, clock_ns());
    for (size_t i = after; i < open->count; i++) {
        open->stack[i - 1] = open->stack[i];
        ferry_region_begin(open->stack[i].region);
    }
    open->count--;
    return level_in(open, domain);
}

void range_mark(ferry_region region)
{
    uint64_t now = clock_ns();
    mark(region, now, now);
}

uint64_t range_start(ferry_region region)
{
    static uint64_t latest;
    open_range range = {.region = region, .start = clock_ns()};
    LOCKED(&observe_lock);
    if (!first_free &&
        (started.count == MAX_STARTED_RANGES || !LIST_ADD(&started, ((started_range){.id = 0})))) {
        note_add("More than %d NVTX ranges were started and not ended, so some are not listed.",
                 MAX_STARTED_RANGES);
        return 0;
    }
    uint32_t place = first_free ? first_free : (uint32_t)started.count;
    first_free = started.items[place - 1].next_free;
    started.items[place - 1] = (started_range){.range = range, .id = ++latest << 32 | place};
    return started.items[place - 1].id;
}

void range_end(uint64_t id)
{
    open_range range = {0};
    {
        LOCKED(&observe_lock);
        uint32_t place = (uint32_t)id;
        if (place == 0 || place > started.count || started.items[place - 1].id != id)
            return;
        range = started.items[place - 1].range;
        started.items[place - 1] = (started_range){.next_free = first_free};
        first_free = place;
    }
    mark(range.region, range.start, clock_ns());
}
