/* A program's NVTX ranges as regions, with the tag "nvtx" or "nvtx.<domain>". Pushes and pops nest within a
 * domain only, and starts and ends not at all, so the latter are only marker activities. */
#include "observe/nvtx/ranges.h"

#include "base/clock.h"
#include "base/site.h"
#include "ledger/blind_spot.h"
#include "observe/activity_log.h"
#include "observe/observer.h"
#include "region/stack.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { MAX_STARTED_RANGES = 1 << 12 };

/* A domain's handle is its tag, and a string's is its text. Both are interned. */
typedef struct {
    const char *tag;
    ferry_region region;
    uint64_t start;
} open_range;

typedef struct {
    size_t count; /* may pass the stack's length */
    open_range stack[MAX_NESTING];
} thread_ranges;

static pthread_key_t ranges_key;

static struct {
    open_range range;
    nvtxRangeId_t id;
} started[MAX_STARTED_RANGES]; /* under observe_lock */

static const char *tag_of(nvtxDomainHandle_t domain)
{
    static const char plain[] = "nvtx";
    return domain ? (const char *)domain : plain;
}

static void add_wide(text *out, const wchar_t *string)
{
    if (string)
        text_add_converted(out, "WCHAR_T", (const char *)string, wcslen(string) * sizeof *string);
}

static ferry_region region_named(const char *tag, const char *name)
{
    char cut[MAX_NAME_BYTES + 1];
    if (name && strnlen(name, sizeof cut) == sizeof cut) {
        (void)snprintf(cut, sizeof cut, "%.*s", MAX_NAME_BYTES, name);
        name = cut;
    }
    return ferry_region_register_at((ferry_site){0}, name && *name ? name : "(unnamed)", tag);
}

static ferry_region region_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    int32_t type = about ? about->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_ASCII || type == NVTX_MESSAGE_TYPE_REGISTERED)
        return region_named(tag_of(domain), about->message.ascii);
    SCOPED_TEXT(name);
    add_wide(&name, type == NVTX_MESSAGE_TYPE_UNICODE ? about->message.unicode : NULL);
    return region_named(tag_of(domain), text_string(&name));
}

static void mark(ferry_region region, uint64_t start, uint64_t end)
{
    if (region && observer_enabled().activities >> ACTIVITY_MARKER & 1)
        observer_add_activity((activity){
            .kind = ACTIVITY_MARKER, .name = region_describe(region)->name, .start = start, .end = end});
}

/* What a push and a pop return: NVTX counts the ranges of each domain apart. */
static int level_in(const thread_ranges *open, nvtxDomainHandle_t domain)
{
    int level = 0;
    for (size_t i = 0; i < open->count; i++)
        level += i >= MAX_NESTING || open->stack[i].tag == tag_of(domain);
    return level;
}

static int NVTX_API domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    thread_ranges *open = pthread_getspecific(ranges_key);
    if (!open && (!(open = calloc(1, sizeof *open)) || pthread_setspecific(ranges_key, open) != 0)) {
        free(open);
        return -1;
    }
    if (open->count < MAX_NESTING) {
        open->stack[open->count] =
            (open_range){.tag = tag_of(domain), .region = region_of(domain, about), .start = clock_ns()};
        ferry_region_begin(open->stack[open->count].region);
    }
    if (open->count++ == MAX_NESTING)
        blind_spot_add("NVTX ranges nested deeper than %d are not regions.", MAX_NESTING);
    return level_in(open, domain) - 1;
}

/* Ranges of other domains that began later outlive this one: they end with it, and begin again. */
static int NVTX_API domain_pop(nvtxDomainHandle_t domain)
{
    thread_ranges *open = pthread_getspecific(ranges_key);
    if (open && open->count > MAX_NESTING) {
        open->count--;
        return level_in(open, domain);
    }
    size_t after = open ? open->count : 0;
    while (after > 0 && open->stack[after - 1].tag != tag_of(domain))
        after--;
    if (after == 0)
        return -1;
    for (size_t i = open->count; i >= after; i--)
        (void)ferry_region_end(open->stack[i - 1].region);
    mark(open->stack[after - 1].region, open->stack[after - 1].start, clock_ns());
    for (size_t i = after; i < open->count; i++) {
        open->stack[i - 1] = open->stack[i];
        ferry_region_begin(open->stack[i].region);
    }
    open->count--;
    return level_in(open, domain);
}

static void NVTX_API domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    uint64_t now = clock_ns();
    mark(region_of(domain, about), now, now);
}

static nvtxRangeId_t NVTX_API domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about)
{
    static nvtxRangeId_t latest;
    open_range range = {.region = region_of(domain, about), .start = clock_ns()};
    LOCKED(&observe_lock);
    started[++latest % MAX_STARTED_RANGES].range = range;
    return started[latest % MAX_STARTED_RANGES].id = latest;
}

static void NVTX_API domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    open_range range = {0};
    {
        LOCKED(&observe_lock);
        if (started[id % MAX_STARTED_RANGES].id == id)
            range = started[id % MAX_STARTED_RANGES].range;
    }
    mark(range.region, range.start, clock_ns());
}

static nvtxStringHandle_t NVTX_API register_string(nvtxDomainHandle_t domain, const char *string)
{
    (void)domain;
    return (nvtxStringHandle_t)string_intern(string);
}

static nvtxDomainHandle_t NVTX_API create_domain(const char *name)
{
    char tag[200];
    (void)snprintf(tag, sizeof tag, "nvtx.%.150s", name ? name : "");
    for (char *c = tag; (c = strpbrk(c, ",* \t"));)
        *c = '_';
    return (nvtxDomainHandle_t)string_intern(tag);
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

static void NVTX_API end(nvtxRangeId_t id)
{
    domain_end(NULL, id);
}

static void create_key(void)
{
    (void)pthread_key_create(&ranges_key, free);
}

bool nvtx_take_ranges(nvtx_table_getter *get_table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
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
    SET(core, CORE_RangePop, pop), SET(core, CORE_RangeEnd, end);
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
