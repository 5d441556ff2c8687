/* A selection of tags, such as "app, ferry, -ferry.copy". */
#ifndef PROFILE_REGION_TAGS_H
#define PROFILE_REGION_TAGS_H

#include "base/error.h"
#include "base/list.h"

typedef struct {
    const char *tag; /* "*" covers all */
    bool excludes;
} selection_entry;

/** All zero selects nothing. */
typedef struct {
    char *source;
    LIST(selection_entry) entries;
} selection;

ferry_status selection_parse(selection *out, const char *source);
void selection_free(selection *tags);
bool selection_includes(const selection *tags, const char *tag);

/** Whether `tag` is `entry` or lies below it. */
bool tag_covers(const char *entry, const char *tag);

/** Fails unless a selection could name `tag`. */
ferry_status tag_check(const char *tag);

#endif
