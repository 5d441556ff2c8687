/* Registering regions, selecting them by tag, and publishing each region's mode for the lock-free begin and
 * end. */
#include "profile/region/registry.h"

#include "base/clock.h"
#include "base/hash_map.h"
#include "base/notes.h"
#include "base/site.h"
#include "profile/region/nvtx.h"
#include "profile/region/tags.h"

#include <stdlib.h>
#include <string.h>

mutex region_lock = MUTEX_INITIALIZER;
const region_watcher *profile_watcher;

/* Static, so that they never move under a reader. Pages that no handle reaches take no memory. */
uint8_t region_modes[MAX_REGIONS];
uint8_t region_is_off[MAX_REGIONS];
static region_info *regions[MAX_REGIONS];

static ferry_region region_count = 1; /* 0 is the inert handle */
static HASH_MAP(region_info) by_name;
static bool has_user_regions;

static selection current;
static LIST(selection) pushed;
static LIST(const char *) requested; /* each tag that a selection has named */
static bool were_on;
static unsigned flags;
static bool paused, calls_back;
static uint64_t recorded_ns, recording_since;
static LIST(region_callbacks *) all_callbacks; /* none is freed, since another thread may be reading it */
static const region_callbacks *latest_callbacks;

static unsigned mode_for(const region_info *region, bool timed)
{
    unsigned mode = MODE_REGISTERED | (region->watched ? MODE_WATCHED : 0);
    if (!timed || !profile_is_recording())
        return mode;
    mode |= __atomic_load_n(&calls_back, __ATOMIC_ACQUIRE) ? MODE_CALLBACKS : 0;
    unsigned switches = region_flags();
    return mode | MODE_TIMED | (nvtx_attached() ? MODE_NVTX : 0) |
           (switches & FERRY_SYNC_BEGIN ? MODE_SYNC_BEGIN : 0) |
           (switches & FERRY_SYNC_END ? MODE_SYNC_END : 0);
}

static void publish(const region_info *region)
{
    unsigned mode = mode_for(region, selection_includes(&current, region->tag));
    __atomic_store_n(&region_modes[region->handle], (uint8_t)mode, __ATOMIC_RELEASE);
    __atomic_store_n(&region_is_off[region->handle], mode == MODE_REGISTERED, __ATOMIC_RELEASE);
}

static void publish_all(void)
{
    for (ferry_region handle = 1; handle < region_count; handle++)
        publish(regions[handle]);
}

static bool same_region(const void *item, const void *key)
{
    const region_info *a = item, *b = key;
    return strcmp(a->name, b->name) == 0 && strcmp(a->tag, b->tag) == 0;
}

static ferry_status find_or_add(ferry_region *out, region_info key, ferry_site site)
{
    REQUIRE(key.name && *key.name, "the region's name is empty");
    size_t length = strnlen(key.name, MAX_NAME_BYTES + 1);
    REQUIRE(length <= MAX_NAME_BYTES, "the name \"%.40s...\" is longer than %d bytes", key.name,
            MAX_NAME_BYTES);
    TRY(tag_check(key.tag));
    uint64_t hash = hash_string(hash_string(0, key.name), key.tag);

    LOCKED(&region_lock);
    region_info *region = HASH_MAP_FIND(&by_name, hash, same_region, &key);
    if (!region) {
        REQUIRE(region_count < MAX_REGIONS, "there are already %d regions, the most allowed",
                MAX_REGIONS - 1);
        region = HASH_MAP_ADD(&by_name, hash, length + strlen(key.tag) + 2);
        REQUIRE_MEMORY(region);
        char *name = (char *)(region + 1), *tag = stpcpy(name, key.name) + 1;
        stpcpy(tag, key.tag);
        bool watched = !key.built_in && profile_watcher && profile_watcher->wants(name);
        *region = (region_info){.name = name,
                                .tag = tag,
                                .handle = region_count++,
                                .built_in = key.built_in,
                                .watched = watched,
                                .site = site.file ? site_intern(site) : NULL};
        regions[region->handle] = region;
        has_user_regions |= !key.built_in;
        publish(region);
    }
    *out = region->handle;
    return FERRY_OK;
}

ferry_region ferry_region_register_at(ferry_site site, const char *name, const char *tag)
{
    ferry_region region = 0;
    if (find_or_add(&region, (region_info){.name = name, .tag = tag}, site) == FERRY_OK)
        return region;
    static bool has_noted;
    if (!__atomic_exchange_n(&has_noted, true, __ATOMIC_RELAXED))
        note_add("Regions are missing, because they could not be registered. The first: %s.",
                 ferry_last_error());
    if (name && *name && profile_watcher && profile_watcher->wants(name))
        profile_watcher->missed("it could not be registered");
    return region;
}

ferry_region region_register_built_in(const char *name, const char *tag)
{
    ferry_region region = 0;
    (void)find_or_add(&region, (region_info){.name = name, .tag = tag, .built_in = true}, (ferry_site){0});
    return region;
}

const region_info *region_describe(ferry_region region)
{
    return regions[region];
}

unsigned region_forced_mode(ferry_region region)
{
    return region_mode(region) ? mode_for(regions[region], true) : 0;
}

static void remember_request(const char *tag)
{
    for (size_t i = 0; i < requested.count; i++)
        if (strcmp(requested.items[i], tag) == 0)
            return;
    (void)LIST_ADD(&requested, string_intern(tag)); /* only a hint is lost */
}

static ferry_status select_tags(const char *source, bool push)
{
    SCOPED(selection_free) selection tags = {0};
    TRY(selection_parse(&tags, source));
    LOCKED(&region_lock);
    if (push)
        REQUIRE_MEMORY(LIST_ADD(&pushed, current));
    else
        selection_free(&current);
    current = tags;
    tags = (selection){0};
    for (size_t i = 0; i < current.entries.count; i++)
        remember_request(current.entries.items[i].tag);
    if (current.entries.count > 0)
        __atomic_store_n(&were_on, true, __ATOMIC_RELAXED);
    publish_all();
    return FERRY_OK;
}

ferry_status ferry_enable_tags(const char *source)
{
    return select_tags(source, false);
}

ferry_status ferry_push_tags(const char *source)
{
    return select_tags(source, true);
}

ferry_status ferry_pop_tags(void)
{
    LOCKED(&region_lock);
    REQUIRE_OR(FERRY_ERR_NESTING, pushed.count > 0, "no selection of tags has been pushed");
    selection_free(&current);
    current = pushed.items[--pushed.count];
    publish_all();
    return FERRY_OK;
}

ferry_status ferry_set_region_flags(unsigned switches)
{
    REQUIRE(!(switches & ~(unsigned)(FERRY_SYNC_BEGIN | FERRY_SYNC_END | FERRY_NAME_SHAPES)),
            "unknown region flags %#x", switches);
    LOCKED(&region_lock);
    __atomic_store_n(&flags, switches, __ATOMIC_RELAXED);
    publish_all();
    return FERRY_OK;
}

ferry_status ferry_set_region_callbacks(ferry_region_callback *begin, ferry_region_callback *end, void *user)
{
    REQUIRE(!begin == !end, "set both callbacks, or neither");
    LOCKED(&region_lock);
    if (begin) {
        REQUIRE_MEMORY(LIST_RESERVE(&all_callbacks, all_callbacks.count + 1));
        region_callbacks *added = malloc(sizeof *added);
        REQUIRE_MEMORY(added);
        *added = (region_callbacks){.begin = begin, .end = end, .user = user};
        __atomic_store_n(&latest_callbacks, all_callbacks.items[all_callbacks.count++] = added,
                         __ATOMIC_RELEASE);
    }
    __atomic_store_n(&calls_back, begin != NULL, __ATOMIC_RELEASE);
    publish_all();
    return FERRY_OK;
}

const region_callbacks *region_callbacks_in_force(void)
{
    return __atomic_load_n(&latest_callbacks, __ATOMIC_ACQUIRE);
}

bool profile_is_recording(void)
{
    return !__atomic_load_n(&paused, __ATOMIC_RELAXED);
}

void profile_set_recording(bool recording)
{
    LOCKED(&region_lock);
    uint64_t now = clock_ns();
    recorded_ns += paused ? 0 : now - recording_since;
    recording_since = now;
    __atomic_store_n(&paused, !recording, __ATOMIC_RELAXED);
    publish_all();
}

uint64_t profile_recorded_ns(void)
{
    LOCKED(&region_lock);
    return recorded_ns + (paused ? 0 : clock_ns() - recording_since);
}

void profile_restart_clock(void)
{
    recorded_ns = 0;
    recording_since = clock_ns();
}

unsigned region_flags(void)
{
    return __atomic_load_n(&flags, __ATOMIC_RELAXED);
}

bool tags_were_on(void)
{
    return __atomic_load_n(&were_on, __ATOMIC_RELAXED);
}

bool program_has_regions(void)
{
    LOCKED(&region_lock);
    return has_user_regions;
}

/* A misspelt tag is compared with each tag's whole, its start and its last part, so that "fery" finds
 * "ferry.copy", and so does "copy". */
static size_t distance_to_tag(const char *request, const char *tag)
{
    char start[64];
    (void)snprintf(start, sizeof start, "%.*s", (int)strcspn(tag, "."), tag);
    const char *dot = strrchr(tag, '.');
    size_t whole = edit_distance(request, tag), first = edit_distance(request, start);
    size_t last = dot ? edit_distance(request, dot + 1) : whole;
    return min_of(whole, min_of(first, last));
}

static void describe_if_unmatched(text *out, const char *request)
{
    for (ferry_region handle = 1; handle < region_count; handle++)
        if (tag_covers(request, regions[handle]->tag))
            return;
    const char *nearest = "";
    size_t best = SIZE_MAX;
    for (ferry_region handle = 1; handle < region_count; handle++) {
        const region_info *region = regions[handle];
        size_t distance = strcmp(request, region->name) == 0 ? 0 : distance_to_tag(request, region->tag);
        if (distance < best) {
            best = distance;
            nearest = region->tag;
        }
    }
    text_add_line(out, "The tag \"%s\" matched no region; the nearest is \"%s\".", request, nearest);
}

void describe_unmatched_tags(text *out)
{
    LOCKED(&region_lock);
    for (size_t i = 0; i < requested.count; i++)
        describe_if_unmatched(out, requested.items[i]);
}
