/* Interning call sites, with a lock-free cache in front of the table, and printing them. */
#include "base/site.h"

#include "base/hash_map.h"

#include <stdio.h>
#include <string.h>

enum { RECENT_SITES = 1024 };

mutex site_lock = MUTEX_INITIALIZER;
static HASH_MAP(ferry_site) sites;
static HASH_MAP(const char *) source_folders; /* by interned string */

/* A lock-free cache, indexed by the file name's address and the line. A hit is still compared by contents,
 * since a language binding may reuse one buffer for different names. */
static const ferry_site *recent[RECENT_SITES];

static bool same_site(const void *item, const void *key)
{
    const ferry_site *a = item, *b = key;
    return a->line == b->line && strcmp(a->file, b->file) == 0 && strcmp(a->function, b->function) == 0;
}

static const ferry_site *find_or_add(const ferry_site *key)
{
    static const ferry_site unknown = {.file = "?", .function = "?", .line = 0};
    uint64_t hash = hash_string(hash_string((uint64_t)key->line, key->file), key->function);
    LOCKED(&site_lock);
    ferry_site *site = HASH_MAP_FIND(&sites, hash, same_site, key);
    if (site)
        return site;
    site = HASH_MAP_ADD(&sites, hash, strlen(key->file) + strlen(key->function) + 2);
    if (!site)
        return &unknown;
    char *file = (char *)(site + 1), *function = stpcpy(file, key->file) + 1;
    stpcpy(function, key->function);
    *site = (ferry_site){.file = file, .function = function, .line = key->line};
    return site;
}

const ferry_site *site_find(const char *file, const char *function, int line)
{
    const ferry_site site = {.file = file ? file : "?", .function = function ? function : "?", .line = line};
    const ferry_site **slot = &recent[hash_mix((uintptr_t)site.file, (uint64_t)site.line) % RECENT_SITES];
    const ferry_site *known = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!known || !same_site(known, &site)) {
        known = find_or_add(&site);
        __atomic_store_n(slot, known, __ATOMIC_RELEASE);
    }
    return known;
}

void source_folder_add(const char *folder)
{
    folder = string_intern(folder);
    LOCKED(&site_lock);
    const char **added = NULL;
    if (!HASH_MAP_FIND_NUMBER(&source_folders, folder) &&
        (added = HASH_MAP_ADD_NUMBER(&source_folders, folder)))
        *added = folder;
}

const char *source_folder(size_t index)
{
    LOCKED(&site_lock);
    return index < source_folders.count ? *source_folders.items[index] : NULL;
}

site_label label_site(const ferry_site *site)
{
    site_label out = {.string = ""};
    size_t length = site ? strlen(site->file) : 0, skipped = length > 800 ? length - 800 : 0;
    if (site && (site->line > 0 || strcmp(site->function, "?") == 0))
        (void)snprintf(out.string, sizeof out.string, site->line > 0 ? "%.800s:%d" : "%.800s",
                       site->file + skipped, site->line);
    else if (site)
        (void)snprintf(out.string, sizeof out.string, "%.800s(%.200s)", site->file + skipped, site->function);
    return out;
}
