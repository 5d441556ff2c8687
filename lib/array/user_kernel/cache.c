/* Reading and writing the disk cache of compiled kernels. An entry is a file named for its key's hash: a line
 * with the format and a checksum, the whole key, and the value. It appears by renaming, so processes that
 * race to write it all leave a whole file. */
#include "array/user_kernel/cache.h"

#include "base/file.h"
#include "base/hash_map.h"
#include "base/line_reader.h"
#include "base/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENTRY_BYTES = 1 << 30 };

static uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++)
        hash = hash_mix(hash, (unsigned char)bytes[i]);
    return hash;
}

/* XDG ignores a relative path. Entries are code, so a folder that another user could write is not used. */
static bool entry_path(text *path, const text *key)
{
    const char *chosen = setting_text(SETTING_CACHE), *base = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    if (chosen && !word_is(chosen, "off"))
        text_add(path, "%s/kernels", chosen);
    else if (!chosen && base && *base == '/')
        text_add(path, "%s/ferry/kernels", base);
    else if (!chosen && home && *home == '/')
        text_add(path, "%s/.cache/ferry/kernels", home);
    struct stat folder;
    if (path->bytes.count == 0 || folder_create(text_string(path), S_IRWXU) != FERRY_OK ||
        stat(text_string(path), &folder) != 0 || folder.st_uid != geteuid() ||
        (folder.st_mode & (S_IWGRP | S_IWOTH)))
        return false;
    text_add(path, "/%016" PRIx64, hash_bytes(text_string(key), key->bytes.count));
    return !path->failed && !key->failed;
}

static void add_head(text *out, const text *key, const char *value, size_t length)
{
    text_add(out, "ferry-kernel 1 %016" PRIx64 "\n", hash_bytes(value, length));
    text_add_bytes(out, text_string(key), key->bytes.count + 1);
}

bool cache_find(text *value, const text *key)
{
    SCOPED_TEXT(path);
    SCOPED_TEXT(entry);
    SCOPED_TEXT(head);
    add_head(&head, key, NULL, 0);
    size_t skipped = head.bytes.count;
    if (!entry_path(&path, key) || file_read(&entry, text_string(&path), MAX_ENTRY_BYTES) != FERRY_OK ||
        entry.bytes.count <= skipped)
        return false;
    text_clear(&head);
    add_head(&head, key, entry.bytes.items + skipped, entry.bytes.count - skipped);
    if (head.failed || memcmp(head.bytes.items, entry.bytes.items, skipped) != 0)
        return false;
    text_add_bytes(value, entry.bytes.items + skipped, entry.bytes.count - skipped);
    return !value->failed;
}

void cache_store(const text *key, const text *value)
{
    SCOPED_TEXT(path);
    SCOPED_TEXT(entry);
    add_head(&entry, key, text_string(value), value->bytes.count);
    text_add_bytes(&entry, text_string(value), value->bytes.count);
    if (entry_path(&path, key))
        (void)file_replace(text_string(&path), &entry);
}
