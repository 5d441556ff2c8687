/* Parsing a selection of tags, and matching a region's tag against it. */
#include "profile/region/tags.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TAG_BYTES = 256 };

ferry_status tag_check(const char *tag)
{
    REQUIRE(tag && *tag, "the tag is empty");
    size_t length = strnlen(tag, MAX_TAG_BYTES + 1);
    REQUIRE(length <= MAX_TAG_BYTES, "the tag \"%.40s...\" is longer than %d bytes", tag, MAX_TAG_BYTES);
    REQUIRE(!strpbrk(tag, ",*"), "the tag \"%s\" has a comma or a star in it", tag);
    REQUIRE(!strchr("- \t", tag[0]) && !strchr(" \t", tag[length - 1]),
            "the tag \"%s\" starts with a minus, or has a blank at one end", tag);
    return FERRY_OK;
}

static ferry_status add_entry(selection *tags, char *entry)
{
    bool excludes = *entry == '-';
    char *tag = trim(entry + excludes);
    size_t length = strlen(tag);
    if (length > 2 && strcmp(tag + length - 2, ".*") == 0)
        tag[length - 2] = '\0';
    if (strcmp(tag, "*") != 0)
        TRY(tag_check(tag));
    REQUIRE_MEMORY(LIST_ADD(&tags->entries, (selection_entry){.tag = tag, .excludes = excludes}));
    return FERRY_OK;
}

ferry_status selection_parse(selection *out, const char *source)
{
    REQUIRE(source, "the selection is NULL");
    SCOPED(selection_free) selection tags = {.source = strdup(source)};
    REQUIRE_MEMORY(tags.source);
    for (char *rest = tags.source; rest;) {
        char *entry = trim(strsep(&rest, ","));
        ferry_status status = *entry ? add_entry(&tags, entry) : FERRY_OK;
        REQUIRE_OR(status, status == FERRY_OK, "in the selection \"%.200s\", %s", source, ferry_last_error());
    }
    *out = tags;
    tags = (selection){0};
    return FERRY_OK;
}

void selection_free(selection *tags)
{
    free(tags->source);
    free(tags->entries.items);
    *tags = (selection){0};
}

bool tag_covers(const char *entry, const char *tag)
{
    size_t length = strlen(entry);
    return strcmp(entry, "*") == 0 ||
           (strncmp(entry, tag, length) == 0 && (!tag[length] || tag[length] == '.'));
}

bool selection_includes(const selection *tags, const char *tag)
{
    for (size_t i = tags->entries.count; i-- > 0;)
        if (tag_covers(tags->entries.items[i].tag, tag))
            return !tags->entries.items[i].excludes;
    return false;
}
