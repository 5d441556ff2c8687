/* NVTX's functions in terms of ranges.h. A domain's handle is its tag, and a string's is its text. Both are
 * interned. */
#include "base/site.h"
#include "base/text.h"
#include "profile/observe/nvtx/ranges.h"
#include "profile/observe/sources.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <wchar.h>

static void add_wide(text *out, const wchar_t *string)
{
    if (string)
        text_add_converted(out, "WCHAR_T", (const char *)string, wcslen(string) * sizeof *string);
}

static ferry_region region_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    int32_t type = about ? about->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_ASCII || type == NVTX_MESSAGE_TYPE_REGISTERED)
        return range_region((const char *)domain, about->message.ascii);
    SCOPED_TEXT(name);
    add_wide(&name, type == NVTX_MESSAGE_TYPE_UNICODE ? about->message.unicode : NULL);
    return range_region((const char *)domain, text_string(&name));
}

static int NVTX_API domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    return range_push((const char *)domain, region_of(domain, about));
}

static int NVTX_API domain_pop(nvtxDomainHandle_t domain)
{
    return range_pop((const char *)domain);
}

static void NVTX_API domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    range_mark(region_of(domain, about));
}

static nvtxRangeId_t NVTX_API domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    return range_start(region_of(domain, about));
}

static void NVTX_API domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    range_end(id);
}

static nvtxStringHandle_t NVTX_API register_string(nvtxDomainHandle_t domain, const char *string)
{
    (void)domain;
    return (nvtxStringHandle_t)string_intern(string);
}

static nvtxDomainHandle_t NVTX_API create_domain(const char *name)
{
    return (nvtxDomainHandle_t)range_domain(name);
}

static nvtxStringHandle_t NVTX_API register_wide(nvtxDomainHandle_t domain, const wchar_t *string)
{
    SCOPED_TEXT(narrow);
    add_wide(&narrow, string);
    return register_string(domain, text_string(&narrow));
}

static nvtxDomainHandle_t NVTX_API create_wide(const wchar_t *name)
{
    return create_domain((const char *)register_wide(NULL, name));
}

/* The default domain's functions: with attributes, with a string, and with a wide string. */
#define IN_DEFAULT_DOMAIN(type, name, give)                                                                 \
    static type NVTX_API name##_ex(const nvtxEventAttributes_t *about)                                      \
    {                                                                                                       \
        give domain_##name(NULL, about);                                                                    \
    }                                                                                                       \
    static type NVTX_API name##_a(const char *string)                                                       \
    {                                                                                                       \
        give name##_ex(                                                                                     \
            &(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = string});     \
    }                                                                                                       \
    static type NVTX_API name##_w(const wchar_t *string)                                                    \
    {                                                                                                       \
        give name##_ex(                                                                                     \
            &(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_UNICODE, .message.unicode = string}); \
    }

// clang-format off
IN_DEFAULT_DOMAIN(int, push, return)
IN_DEFAULT_DOMAIN(nvtxRangeId_t, start, return)
IN_DEFAULT_DOMAIN(void, mark, )
// clang-format on

static int NVTX_API pop(void)
{
    return domain_pop(NULL);
}

bool sources_nvtx_starts(nvtx_table_getter *get_table)
{
    if (!sources_want_ranges())
        return false;
    const NvtxExportTableCallbacks *tables = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable core, domains;
    unsigned size;
    if (!tables || !tables->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &core, &size))
        return false;
#define SET(table, id, function) (*table[NVTX_CBID_##id] = (NvtxFunctionPointer)(function))
    SET(core, CORE_RangePushEx, push_ex), SET(core, CORE_RangePushA, push_a),
        SET(core, CORE_RangePushW, push_w);
    SET(core, CORE_RangeStartEx, start_ex), SET(core, CORE_RangeStartA, start_a),
        SET(core, CORE_RangeStartW, start_w);
    SET(core, CORE_MarkEx, mark_ex), SET(core, CORE_MarkA, mark_a), SET(core, CORE_MarkW, mark_w);
    SET(core, CORE_RangePop, pop), SET(core, CORE_RangeEnd, range_end);
    if (!tables->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &domains, &size))
        return true;
    SET(domains, CORE2_DomainRangePushEx, domain_push), SET(domains, CORE2_DomainRangePop, domain_pop);
    SET(domains, CORE2_DomainRangeStartEx, domain_start), SET(domains, CORE2_DomainRangeEnd, domain_end);
    SET(domains, CORE2_DomainRegisterStringA, register_string),
        SET(domains, CORE2_DomainRegisterStringW, register_wide);
    SET(domains, CORE2_DomainCreateA, create_domain), SET(domains, CORE2_DomainCreateW, create_wide);
    SET(domains, CORE2_DomainMarkEx, domain_mark);
    return true;
}

/* Older toolkits have no header for the extensions. */
struct nvtx_extension {
    uint16_t version, bytes, module, compatibility;
    size_t segment_count;
    struct {
        size_t id, count;
        intptr_t *slots;
    } * segments;
};

/* A range with a payload has its name, if any, in a schema that Ferry does not read. */

static int NVTX_API push_payload(nvtxDomainHandle_t domain)
{
    return domain_push(domain, NULL);
}

static nvtxRangeId_t NVTX_API start_payload(nvtxDomainHandle_t domain)
{
    return domain_start(domain, NULL);
}

static uint8_t NVTX_API is_domain_enabled(void)
{
    return true;
}

bool sources_nvtx_extension_starts(nvtx_extension *extension)
{
    enum { PAYLOAD_MODULE = 2, PUSH = 3, POP, START, END, IS_DOMAIN_ENABLED };
    if (!sources_want_ranges())
        return false;
    if (extension->module != PAYLOAD_MODULE || extension->segment_count == 0 ||
        extension->segments->count <= IS_DOMAIN_ENABLED)
        return true; /* its functions then do nothing */
    intptr_t *slots = extension->segments->slots;
    slots[PUSH] = (intptr_t)push_payload;
    slots[POP] = (intptr_t)domain_pop;
    slots[START] = (intptr_t)start_payload;
    slots[END] = (intptr_t)domain_end;
    slots[IS_DOMAIN_ENABLED] = (intptr_t)is_domain_enabled;
    return true;
}
