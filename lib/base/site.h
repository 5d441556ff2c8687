/* Interned call sites. Each is stored once, with its strings copied, and never freed, so two sites are equal
 * exactly when their pointers are. */
#ifndef BASE_SITE_H
#define BASE_SITE_H

#include "base/lock.h"

/** Guards the tables of interned sites and call stacks. */
extern mutex site_lock;

/** Never NULL: when out of memory, the site is an unknown one. */
const ferry_site *site_find(const char *file, const char *function, int line) PRIVATE_EXPORT(site_find);

/* Inline, so that the parts travel in registers: a struct that is copied just after it was written stalls. */
static inline const ferry_site *site_intern(ferry_site site)
{
    return site_find(site.file, site.function, site.line);
}

/** Intern any string. The result lasts until exit. */
static inline const char *string_intern(const char *string)
{
    return site_intern((ferry_site){.file = string})->file;
}

/** Remember a folder in which a compiler ran, since a site's file may be relative to it. The second gives
 * them in order, and NULL past the last. */
void source_folder_add(const char *folder);
const char *source_folder(size_t index);

/** "file:line", or for a caller without a line "module(symbol)"; "" for NULL. Not escaped. */
typedef struct {
    char string[1024];
} site_label;

site_label label_site(const ferry_site *site) PRIVATE_EXPORT(label_site);

#endif
