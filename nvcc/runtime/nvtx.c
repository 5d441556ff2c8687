/* NVTX's ranges, as the regions that they are on a GPU. A domain's handle is its tag, and a string's is its
 * text. */
#include "profile/observe/nvtx/ranges.h"
#include "runtime/runtime.h"

#include <nvtx3/nvToolsExt.h>

bool takes_ranges;

enum { NO_TOOL = -2, MAX_WIDE_BYTES = 256 };

static ferry_region region_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    char narrow[MAX_WIDE_BYTES] = "";
    int32_t type = about ? about->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_UNICODE && about->message.unicode)
        (void)snprintf(narrow, sizeof narrow, "%ls", about->message.unicode);
    bool is_narrow = type == NVTX_MESSAGE_TYPE_ASCII || type == NVTX_MESSAGE_TYPE_REGISTERED;
    return range_region((const char *)domain, is_narrow ? about->message.ascii : narrow);
}

nvtxDomainHandle_t nvtxDomainCreateA(const char *name)
{
    return (nvtxDomainHandle_t)range_domain(name);
}

nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t domain, const char *string)
{
    (void)domain;
    return (nvtxStringHandle_t)simulator_callers_of_site((ferry_site){.file = string})->frames[0]->file;
}

int nvtxDomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    return takes_ranges ? range_push((const char *)domain, region_of(domain, about)) : NO_TOOL;
}

int nvtxDomainRangePop(nvtxDomainHandle_t domain)
{
    return takes_ranges ? range_pop((const char *)domain) : NO_TOOL;
}

nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    return takes_ranges ? range_start(region_of(domain, about)) : 0;
}

void nvtxDomainRangeEnd(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    if (takes_ranges)
        range_end(id);
}

void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    if (takes_ranges)
        range_mark(region_of(domain, about));
}
