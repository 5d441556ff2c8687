/* The calls of <ferry/nvtx.h>: bare ranges for Nsight, and the strings that they may be named by. */
#include "profile/region/nvtx.h"
#include "profile/region/registry.h"

#include <ferry/nvtx.h>
#include <string.h>

typedef struct {
    ferry_nvtx_string handle;
    char contents[];
} registered_string;

static HASH_MAP(registered_string) by_contents; /* under region_lock */
static registered_string *strings[MAX_REGIONS]; /* by handle; read without the lock */

static bool same_string(const void *item, const void *key)
{
    return strcmp(((const registered_string *)item)->contents, key) == 0;
}

static ferry_status find_or_add(ferry_nvtx_string *out, const char *contents)
{
    REQUIRE(contents, "the string is NULL");
    size_t length = strnlen(contents, MAX_NAME_BYTES + 1);
    REQUIRE(length <= MAX_NAME_BYTES, "the string \"%.40s...\" is longer than %d bytes", contents,
            MAX_NAME_BYTES);
    uint64_t hash = hash_string(0, contents);
    LOCKED(&region_lock);
    registered_string *string = HASH_MAP_FIND(&by_contents, hash, same_string, contents);
    if (!string) {
        REQUIRE(by_contents.count + 1 < MAX_REGIONS, "there are already %d strings, the most allowed",
                MAX_REGIONS - 1);
        string = HASH_MAP_ADD(&by_contents, hash, length + 1);
        REQUIRE_MEMORY(string);
        string->handle = (ferry_nvtx_string)by_contents.count;
        memcpy(string->contents, contents, length + 1);
        __atomic_store_n(&strings[string->handle], string, __ATOMIC_RELEASE);
    }
    *out = string->handle;
    return FERRY_OK;
}

ferry_nvtx_string ferry_nvtx_register_string(const char *contents)
{
    ferry_nvtx_string handle = 0;
    (void)find_or_add(&handle, contents);
    return handle;
}

void ferry_nvtx_push(const char *name, uint32_t color)
{
    nvtx_push_bare(0, name ? name : "", color);
}

void ferry_nvtx_push_string(ferry_nvtx_string name, uint32_t color)
{
    const registered_string *string =
        (uint32_t)name < MAX_REGIONS ? __atomic_load_n(&strings[name], __ATOMIC_ACQUIRE) : NULL;
    nvtx_push_bare(string ? name : 0, string ? string->contents : "", color);
}

void ferry_nvtx_pop(void)
{
    nvtx_pop(false);
}
