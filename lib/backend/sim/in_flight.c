/* The table of copies in flight, the streams that are ordered after each, and the protection of their pages.
 */
#include "backend/sim/in_flight.h"

#include "backend/sim/stray_access.h"
#include "base/hash_map.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char *start, *end;
} span;

typedef struct {
    raced_copy copy;
    span bytes, pages;     /* the pages are those that are protected */
    uint64_t followers;    /* a bit for each stream whose latest work is ordered after the copy */
    bool precedes_default; /* one of those is a blocking stream, which the default stream waits for */
    uint64_t edges_hash;   /* of the bytes outside `pages`, when the device last ran */
} watch;

/* Every adopted stream counts as the legacy default stream. Other streams share the remaining bits, and two
 * that share one are taken for ordered, which can only hide a race. */
enum { DEFAULT_STREAM = 1 };

mutex in_flight_lock = MUTEX_INITIALIZER;
static void (*report_change)(raced_copy copy);
static size_t page_bytes, sharing_bytes;
static void *allocations; /* a tsearch tree of spans */
static watch watches[MAX_IN_FLIGHT];
static int count, suspensions;
static uint64_t changes; /* of protection */
static bool has_missed;

void in_flight_start(void (*on_change)(raced_copy copy))
{
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    report_change = on_change;
}

void in_flight_share_pages(size_t up_to_bytes)
{
    sharing_bytes = up_to_bytes;
}

static bool overlap(span a, span b)
{
    return (uintptr_t)a.start < (uintptr_t)b.end && (uintptr_t)b.start < (uintptr_t)a.end;
}

static span span_of(const void *start, size_t bytes)
{
    return (span){.start = (char *)start, .end = (char *)start + bytes};
}

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    return overlap(*a, *b) ? 0 : (uintptr_t)a->start < (uintptr_t)b->start ? -1 : 1;
}

static span *allocation_at(const void *address)
{
    span key = span_of(address, 1), **found = tfind(&key, &allocations, compare_spans);
    return found ? *found : NULL;
}

void in_flight_add_allocation(void *start, size_t bytes)
{
    span *added = report_change ? malloc(sizeof *added) : NULL;
    if (!added)
        return;
    *added = span_of(start, bytes);
    LOCKED(&in_flight_lock);
    if (!tsearch(added, &allocations, compare_spans))
        free(added);
}

void in_flight_remove_allocation(void *start)
{
    LOCKED(&in_flight_lock);
    span *known = allocation_at(start);
    if (known)
        tdelete(known, &allocations, compare_spans);
    free(known);
}

static char *page_of(char *address)
{
    return address - (uintptr_t)address % page_bytes;
}

static span pages_to_protect(span bytes)
{
    const span *whole = allocation_at(bytes.start);
    bool may_share = whole && (size_t)(whole->end - whole->start) <= sharing_bytes;
    bool has_end = whole && bytes.end == whole->end;
    span pages = {.start = page_of(bytes.start + (may_share ? 0 : page_bytes - 1)),
                  .end = page_of(bytes.end + (may_share || has_end ? page_bytes - 1 : 0))};
    return pages.start < pages.end ? pages : (span){.start = bytes.start, .end = bytes.start};
}

static void set_protection(span pages, int protection)
{
    if (pages.start < pages.end)
        (void)mprotect(pages.start, (size_t)(pages.end - pages.start), protection);
    __atomic_store_n(&changes, changes + 1, __ATOMIC_RELAXED);
}

static void protect(const watch *which)
{
    set_protection(which->pages, which->copy.direction == FERRY_TO_DEVICE ? PROT_READ : PROT_NONE);
}

/* Another watch may have protected an edge's page, so this needs all of them lifted. */
static uint64_t hash_edges(const watch *which)
{
    uint64_t hash = 0;
    for (const char *byte = which->bytes.start; byte < which->pages.start; byte++)
        hash = hash_mix(hash, (unsigned char)*byte);
    for (const char *byte = which->pages.end; byte < which->bytes.end; byte++)
        hash = hash_mix(hash, (unsigned char)*byte);
    return hash;
}

static void lift(span pages)
{
    set_protection(pages, PROT_READ | PROT_WRITE);
}

/* Downloads come last, since they forbid more. */
static void protect_within(span pages)
{
    for (ferry_kinds direction = FERRY_TO_DEVICE; direction <= FERRY_TO_HOST && !suspensions; direction++)
        for (int i = 0; i < count; i++)
            if (watches[i].copy.direction == direction && overlap(watches[i].pages, pages))
                protect(&watches[i]);
}

static void end_watch(int index)
{
    span pages = watches[index].pages;
    memmove(&watches[index], &watches[index + 1], (size_t)(count - index - 1) * sizeof *watches);
    __atomic_store_n(&count, count - 1, __ATOMIC_RELAXED);
    if (!suspensions)
        lift(pages);
    protect_within(pages);
}

static bool is_watching(void)
{
    return __atomic_load_n(&count, __ATOMIC_RELAXED) > 0;
}

void in_flight_forget(const void *start, size_t bytes)
{
    LOCKED(&in_flight_lock);
    for (int i = count; i-- > 0;)
        if (overlap(watches[i].bytes, span_of(start, bytes)))
            end_watch(i);
}

static uint64_t bit_of(const backend_stream *stream)
{
    return stream->adopted ? DEFAULT_STREAM : (uint64_t)2 << stream->number % 63;
}

void in_flight_add(const backend_stream *stream, const copy_call *copy)
{
    if (!report_change)
        return;
    span bytes = span_of(copy->direction == FERRY_TO_HOST ? copy->to : copy->from, copy->bytes);
    LOCKED(&in_flight_lock);
    bool can_watch = stray_access_is_handled();
    has_missed |= count == MAX_IN_FLIGHT || !can_watch;
    if (count == MAX_IN_FLIGHT)
        end_watch(0);
    if (!can_watch)
        return;
    watch added = {.copy = {.site = copy->site, .direction = copy->direction},
                   .bytes = bytes,
                   .pages = pages_to_protect(bytes),
                   .followers = bit_of(stream),
                   .precedes_default = !stream->is_non_blocking};
    span touched = {.start = page_of(bytes.start), .end = page_of(bytes.end + page_bytes - 1)};
    for (int i = 0; i < count && !suspensions; i++)
        if (overlap(watches[i].pages, touched) &&
            (added.pages.start > bytes.start || added.pages.end < bytes.end))
            lift(watches[i].pages);
    added.edges_hash = hash_edges(&added);
    watches[count] = added;
    __atomic_store_n(&count, count + 1, __ATOMIC_RELAXED);
    protect_within(touched);
}

/* What the stream's next work comes after. */
static bool is_before(const watch *which, const backend_stream *stream)
{
    return (which->followers & bit_of(stream)) ||
           (!stream->is_non_blocking && (which->followers & DEFAULT_STREAM)) ||
           (stream->adopted && which->precedes_default);
}

void in_flight_follow(const backend_stream *stream, const backend_stream *other)
{
    if (!is_watching())
        return;
    LOCKED(&in_flight_lock);
    for (int i = 0; i < count; i++)
        if (is_before(&watches[i], other)) {
            watches[i].followers |= bit_of(stream);
            watches[i].precedes_default |= !stream->is_non_blocking;
        }
}

void in_flight_queue(const backend_stream *stream)
{
    in_flight_follow(stream, stream);
}

void in_flight_suspend(void)
{
    raced_copy changed[MAX_IN_FLIGHT];
    int found = 0;
    if (!report_change)
        return;
    {
        LOCKED(&in_flight_lock);
        if (suspensions++ > 0)
            return;
        for (int i = 0; i < count; i++)
            lift(watches[i].pages);
        for (int i = count; i-- > 0;)
            if (hash_edges(&watches[i]) != watches[i].edges_hash) {
                changed[found++] = watches[i].copy;
                end_watch(i);
            }
    }
    while (found-- > 0)
        report_change(changed[found]);
}

void in_flight_resume(void)
{
    if (!report_change)
        return;
    LOCKED(&in_flight_lock);
    if (--suspensions > 0)
        return;
    for (int i = 0; i < count; i++)
        watches[i].edges_hash = hash_edges(&watches[i]);
    protect_within((span){.start = NULL, .end = (char *)UINTPTR_MAX}); // NOLINT(performance-no-int-to-ptr)
}

void in_flight_wait(const backend_stream *stream)
{
    LOCKED(&in_flight_lock);
    for (int i = count; i-- > 0;)
        if (!stream || is_before(&watches[i], stream))
            end_watch(i);
}

/* One access is one race, whatever number of copies it races with. */
static raced_copy touch(span bytes, bool writes)
{
    raced_copy raced = {0};
    for (int i = count; i-- > 0;)
        if (overlap(watches[i].bytes, bytes) && (writes || watches[i].copy.direction == FERRY_TO_HOST)) {
            raced = watches[i].copy;
            end_watch(i);
        }
    return raced;
}

raced_copy in_flight_touch(const void *start, size_t bytes, bool writes)
{
    if (!is_watching() || bytes == 0 ||
        __atomic_load_n(&in_flight_lock.holder, __ATOMIC_RELAXED) == pthread_self())
        return (raced_copy){0};
    LOCKED(&in_flight_lock);
    span used = span_of(start, bytes);
    raced_copy raced = suspensions ? (raced_copy){0} : touch(used, writes);
    for (int i = 0; i < count; i++)
        if (overlap(watches[i].pages, used) && (writes || watches[i].copy.direction == FERRY_TO_HOST)) {
            char *first = page_of(used.start), *end = page_of(used.end + page_bytes - 1);
            lift((span){.start = first > watches[i].pages.start ? first : watches[i].pages.start,
                        .end = end < watches[i].pages.end ? end : watches[i].pages.end});
        }
    return raced;
}

/* A fault does not say whether it reads or writes. So a page that allows neither is first opened for reading,
 * and if the instruction faults again, it writes. Until the device next runs, the rest of that page is not
 * watched. */
bool in_flight_take_fault(raced_copy *raced, const void *address)
{
    static _Thread_local struct {
        const void *address;
        uint64_t changes;
    } latest __attribute__((tls_model("initial-exec")));
    if (!__atomic_load_n(&changes, __ATOMIC_RELAXED) ||
        __atomic_load_n(&in_flight_lock.holder, __ATOMIC_RELAXED) == pthread_self())
        return false;
    LOCKED(&in_flight_lock);
    span byte = span_of(address, 1), page = span_of(page_of(byte.start), page_bytes);
    bool is_repeated = latest.address == address && latest.changes == changes, is_watched = false;
    for (int i = 0; i < count && !suspensions; i++)
        is_watched |= overlap(watches[i].pages, byte);
    if (is_watched) {
        *raced = touch(byte, is_repeated);
        set_protection(page, is_repeated || raced->site ? PROT_READ | PROT_WRITE : PROT_READ);
    }
    latest.address = address;
    latest.changes = changes;
    /* Another thread may have lifted the protection since the fault, so an unknown one is tried once more. */
    return is_watched || !is_repeated;
}

bool in_flight_missed_copies(void)
{
    LOCKED(&in_flight_lock);
    return has_missed;
}
