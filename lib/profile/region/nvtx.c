/* The only code that calls NVTX. */
#include "profile/region/nvtx.h"

#ifdef HAVE_NVTX

#include "base/injection.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

static nvtxDomainHandle_t domain;
static nvtxStringHandle_t region_names[MAX_REGIONS], string_names[MAX_REGIONS];

static void create_domain(void)
{
    if (!injection_is_ferry(NVTX_TOOL_VARIABLE)) /* Ferry's own module has these regions already */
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

void nvtx_push_region(const region_info *region)
{
    nvtxEventAttributes_t range = describe(domain, &region_names[region->handle], region->name, 0);
    nvtxDomainRangePushEx(domain, &range);
}

void nvtx_push_bare(ferry_nvtx_string handle, const char *name, uint32_t color)
{
    nvtxEventAttributes_t range = describe(NULL, handle ? &string_names[handle] : NULL, name, color);
    nvtxRangePushEx(&range);
}

void nvtx_pop(bool is_region)
{
    (void)(is_region ? nvtxDomainRangePop(domain) : nvtxRangePop());
}

#else

bool nvtx_attached(void)
{
    return false;
}

void nvtx_push_region(const region_info *region)
{
    (void)region;
}

void nvtx_push_bare(ferry_nvtx_string handle, const char *name, uint32_t color)
{
    (void)handle, (void)name, (void)color;
}

void nvtx_pop(bool is_region)
{
    (void)is_region;
}

#endif
