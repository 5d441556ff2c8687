#include "region/nvtx.h"

#include "base/hash_map.h"
#include "base/settings.h"
#include "region/registry.h"

#include <ferry/nvtx.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_nvtx_string handle;
    char contents[];
} registered_string;

static registered_string *strings[MAX_REGIONS];
static ferry_nvtx_string string_count = 1;
static hash_map by_contents;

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
    registered_string *string = hash_map_find(&by_contents, hash, same_string, contents);
    if (!string) {
        REQUIRE(string_count < MAX_REGIONS, "there are already %d strings, the most allowed",
                MAX_REGIONS - 1);
        string = malloc(sizeof *string + length + 1);
        if (!string || !hash_map_add(&by_contents, hash, string)) {
            free(string);
            return OUT_OF_MEMORY();
        }
        string->handle = string_count++;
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

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>

static nvtxDomainHandle_t domain;
static nvtxStringHandle_t region_names[MAX_REGIONS], string_names[MAX_REGIONS];

static void create_domain(void)
{
    if (!injection_is_ferry(NVTX_TOOL_VARIABLE)) /* it would only hand the regions back */
        domain = nvtxDomainCreateA("ferry");
}

bool nvtx_attached(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_domain);
    return domain != NULL;
}

/* `cache` keeps the tool's handle for `name`; without one the tool gets the text itself. */
static nvtxEventAttributes_t describe(nvtxDomainHandle_t in, nvtxStringHandle_t *cache, const char *name,
                                      uint32_t color)
{
    nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .colorType = color ? NVTX_COLOR_ARGB : NVTX_COLOR_UNKNOWN,
                                   .color = color,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = name};
    nvtxStringHandle_t handle = cache ? __atomic_load_n(cache, __ATOMIC_ACQUIRE) : NULL;
    if (cache && !handle) {
        handle = nvtxDomainRegisterStringA(in, name);
        __atomic_store_n(cache, handle, __ATOMIC_RELEASE);
    }
    if (handle) {
        range.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        range.message.registered = handle;
    }
    return range;
}

void nvtx_push_region(ferry_region region)
{
    nvtxEventAttributes_t range = describe(domain, &region_names[region], region_describe(region)->name, 0);
    nvtxDomainRangePushEx(domain, &range);
}

void nvtx_pop_region(void)
{
    nvtxDomainRangePop(domain);
}

void ferry_nvtx_push(const char *name, uint32_t color)
{
    nvtxEventAttributes_t range = describe(NULL, NULL, name ? name : "", color);
    nvtxRangePushEx(&range);
}

void ferry_nvtx_push_string(ferry_nvtx_string name, uint32_t color)
{
    const registered_string *string =
        (uint32_t)name < MAX_REGIONS ? __atomic_load_n(&strings[name], __ATOMIC_ACQUIRE) : NULL;
    nvtxEventAttributes_t range =
        describe(NULL, string ? &string_names[name] : NULL, string ? string->contents : "", color);
    nvtxRangePushEx(&range);
}

void ferry_nvtx_pop(void)
{
    nvtxRangePop();
}

#else

bool nvtx_attached(void)
{
    return false;
}

void nvtx_push_region(ferry_region region)
{
    (void)region;
}

void nvtx_pop_region(void)
{
}

void ferry_nvtx_push(const char *name, uint32_t color)
{
    (void)name, (void)color;
}

void ferry_nvtx_push_string(ferry_nvtx_string name, uint32_t color)
{
    (void)name, (void)color;
}

void ferry_nvtx_pop(void)
{
}

#endif
