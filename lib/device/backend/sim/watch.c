/* The list of watches, and the protection of their pages. */
#include "device/backend/sim/watch.h"

#include "base/hash_map.h"
#include "base/number.h"
#include "device/backend/sim/single_step.h"
#include "device/backend/sim/stray_access.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char *start, *end;
} span;

/** What a watch forbids. */
enum { FORBIDS_WRITES = 1, FORBIDS_ALL = 2, FORBIDS_ANY = FORBIDS_WRITES | FORBIDS_ALL };

typedef struct {
    span bytes, pages; /* the pages are those that are protected */
    unsigned forbids;
    bool has_gaps;            /* its work touches only some of the bytes */
    timeline_point work;      /* or for a mirror none, */
    const ferry_site *mirror; /* and this */
    uint64_t edges_hash;      /* of the bytes outside `pages`, when the device last ran */
    bool have_edges_changed;
    uint64_t host_function; /* if not 0, it has not begun, and has no pages */
} watch;

mutex watch_lock = MUTEX_INITIALIZER;
static void (*report_change)(watched_access access);
static size_t page_bytes, wrapped_call_bytes;
static void *allocations;   /* a tsearch tree of spans */
static LIST(watch) watches; /* oldest first */
static int suspensions, device_users;
static span opened_for_device;
/* Trees of spans, which cover at least the watches' bytes and the pages that forbid reads. Work that lies
 * outside them need not be compared with each watch. */
static void *covered_bytes, *unreadable_pages;
static uint64_t changes; /* of protection */
static bool has_missed;

void watch_start(void (*on_change)(watched_access access))
{
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    report_change = on_change;
    single_step_start();
}

void watch_share_pages(size_t up_to_bytes)
{
    wrapped_call_bytes = up_to_bytes;
}

static bool overlap(span a, span b)
{
    return (uintptr_t)a.start < (uintptr_t)b.end && (uintptr_t)b.start < (uintptr_t)a.end;
}

static span intersection(span a, span b)
{
    return (span){.start = (uintptr_t)a.start > (uintptr_t)b.start ? a.start : b.start,
                  .end = (uintptr_t)a.end < (uintptr_t)b.end ? a.end : b.end};
}

static span span_of(const void *start, size_t bytes)
{
    return (span){.start = (char *)start, .end = (char *)start + bytes};
}

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    if (overlap(*a, *b))
        return 0;
    return (uintptr_t)a->start < (uintptr_t)b->start ? -1 : 1;
}

static span hull(span a, span b)
{
    return (span){.start = (uintptr_t)a.start < (uintptr_t)b.start ? a.start : b.start,
                  .end = (uintptr_t)a.end > (uintptr_t)b.end ? a.end : b.end};
}

/* Add a span to a tree, joined with those that it overlaps. Returns whether there were any. */
static bool cover(void **tree, span added)
{
    bool has_overlapped = false;
    if (added.start == added.end)
        return false;
    for (span **found; (found = tfind(&added, tree, compare_spans));) {
        span *old = *found;
        tdelete(old, tree, compare_spans);
        added = hull(added, *old);
        free(old);
        has_overlapped = true;
    }
    span *kept = malloc(sizeof *kept);
    if (kept)
        *kept = added;
    if (!kept || !tsearch(kept, tree, compare_spans)) {
        free(kept);
        has_missed = true;
    }
    return has_overlapped; // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

static span *allocation_at(const void *address)
{
    span key = span_of(address, 1), **found = tfind(&key, &allocations, compare_spans);
    return found ? *found : NULL;
}

void watch_add_allocation(void *start, size_t bytes)
{
    span *added = report_change ? malloc(sizeof *added) : NULL;
    if (!added)
        return;
    *added = span_of(start, bytes);
    LOCKED(&watch_lock);
    if (!tsearch(added, &allocations, compare_spans))
        free(added);
}

void watch_remove_allocation(void *start)
{
    LOCKED(&watch_lock);
    span *known = allocation_at(start);
    if (known)
        tdelete(known, &allocations, compare_spans);
    free(known);
}

static char *page_of(char *address)
{
    return address - (uintptr_t)address % page_bytes;
}

/* The pages that lie wholly inside the bytes. The rest of a pinned allocation's last page is unused, so that
 * page counts too. So do both partial pages, if every system call on the allocation is wrapped. */
static span pages_to_protect(span bytes)
{
    const span *whole = allocation_at(bytes.start);
    bool may_share = whole && (size_t)(whole->end - whole->start) <= wrapped_call_bytes;
    bool has_end = whole && bytes.end == whole->end;
    span pages = {.start = page_of(bytes.start + (may_share ? 0 : page_bytes - 1)),
                  .end = page_of(bytes.end + (may_share || has_end ? page_bytes - 1 : 0))};
    return pages.start < pages.end ? pages : (span){.start = bytes.start, .end = bytes.start};
}

static void set_protection(span pages, int protection)
{
    if (pages.start >= pages.end)
        return;
    has_missed |= mprotect(pages.start, (size_t)(pages.end - pages.start), protection) != 0;
    __atomic_store_n(&changes, changes + 1, __ATOMIC_RELAXED);
}

/* A mirror's are compared only at its own calls. */
static bool has_compared_edges(const watch *which)
{
    return which->work.on && !which->has_gaps && !which->host_function &&
           (which->pages.start > which->bytes.start || which->pages.end < which->bytes.end);
}

/* Another watch may have protected an edge's page, so this needs all pages to be readable. */
static uint64_t hash_edges(const watch *which)
{
    uint64_t hash = 0;
    for (const char *byte = which->bytes.start; byte < which->pages.start; byte++)
        hash = hash_mix(hash, (unsigned char)*byte);
    for (const char *byte = which->pages.end; byte < which->bytes.end; byte++)
        hash = hash_mix(hash, (unsigned char)*byte);
    return hash;
}

/* Many small copies lie on one page or on adjacent ones, so these are joined into runs, with one system call
 * for each. */
static void set_watched_pages(span within, unsigned forbids, int protection)
{
    span run = {0};
    for (const watch *each = watches.items; each < LIST_END(&watches); each++) {
        if (!(each->forbids & forbids) || !overlap(each->pages, within))
            continue;
        span pages = intersection(each->pages, within);
        if (pages.start < run.start || pages.start > run.end) {
            set_protection(run, protection);
            run = pages;
        }
        if (pages.end > run.end)
            run.end = pages.end;
    }
    set_protection(run, protection);
}

static span all_memory(void)
{
    return (span){.start = NULL, .end = (char *)UINTPTR_MAX}; // NOLINT(performance-no-int-to-ptr)
}

/* Those that forbid more come last. */
static void protect_within(span pages)
{
    if (suspensions)
        return;
    set_watched_pages(pages, FORBIDS_WRITES, PROT_READ);
    set_watched_pages(pages, FORBIDS_ALL, PROT_NONE);
}

static void remove_watch(size_t index)
{
    memmove(&watches.items[index], &watches.items[index + 1], (watches.count - index - 1) * sizeof(watch));
    __atomic_store_n(&watches.count, watches.count - 1, __ATOMIC_RELAXED);
}

static void end_watch(size_t index)
{
    span pages = watches.items[index].pages;
    remove_watch(index);
    if (!suspensions)
        set_protection(pages, PROT_READ | PROT_WRITE);
    protect_within(pages);
}

static bool is_watching(void)
{
    return __atomic_load_n(&watches.count, __ATOMIC_RELAXED) > 0;
}

void watch_forget(const void *start, size_t bytes)
{
    LOCKED(&watch_lock);
    for (size_t i = watches.count; i-- > 0;)
        if (overlap(watches.items[i].bytes, span_of(start, bytes)))
            end_watch(i);
}

/* Work that repeats earlier work of its timeline is awaited no sooner, and so replaces it. It takes over what
 * that one has seen. */
static bool replace_earlier(watch *added)
{
    for (size_t i = watches.count; i-- > 0;) {
        watch earlier = watches.items[i];
        if (earlier.bytes.start == added->bytes.start && earlier.bytes.end == added->bytes.end &&
            earlier.work.on == added->work.on && earlier.forbids == added->forbids &&
            earlier.has_gaps == added->has_gaps && earlier.host_function == added->host_function) {
            earlier.work.number = max_of(earlier.work.number, added->work.number);
            *added = earlier;
            remove_watch(i);
            return true;
        }
    }
    return false;
}

/* For a watch that is in the list. */
static void protect_watch(const watch *which)
{
    if (suspensions || which->pages.start == which->pages.end)
        return;
    if (which->forbids == FORBIDS_ALL)
        set_protection(which->pages, PROT_NONE);
    else if (tfind(&which->pages, &unreadable_pages, compare_spans))
        protect_within(which->pages);
    else
        set_protection(which->pages, PROT_READ);
}

static void begin_watch(watch *which)
{
    span touched = {.start = page_of(which->bytes.start), .end = page_of(which->bytes.end + page_bytes - 1)};
    span pages = pages_to_protect(which->bytes);
    bool must_open = !suspensions && (pages.start > which->bytes.start || pages.end < which->bytes.end) &&
                     tfind(&touched, &unreadable_pages, compare_spans);
    if (must_open)
        set_watched_pages(touched, FORBIDS_ALL, PROT_READ);
    which->host_function = 0;
    which->pages = pages;
    which->edges_hash = hash_edges(which);
    if (which->forbids == FORBIDS_ALL)
        (void)cover(&unreadable_pages, pages);
    if (must_open)
        protect_within(touched);
    else
        protect_watch(which);
}

static void add_watch(watch added)
{
    if (added.bytes.start == added.bytes.end)
        return;
    if (!LIST_RESERVE(&watches, watches.count + 1)) {
        has_missed = true;
        return;
    }
    if (watches.count == 0) {
        tdestroy(covered_bytes, free);
        tdestroy(unreadable_pages, free);
        covered_bytes = unreadable_pages = NULL;
    }
    bool is_repeated = cover(&covered_bytes, added.bytes) && replace_earlier(&added);
    watch *listed = &watches.items[watches.count];
    *listed = added;
    __atomic_store_n(&watches.count, watches.count + 1, __ATOMIC_RELAXED);
    if (is_repeated)
        protect_watch(listed);
    else if (!added.host_function)
        begin_watch(listed);
}

/* Ranges of one allocation that lie less than a page apart share a watch. */
static bool extend(watch *last, span bytes)
{
    const span *whole = last->bytes.start ? allocation_at(last->bytes.start) : NULL;
    if (!whole || !overlap(*whole, bytes) ||
        (uintptr_t)bytes.start - (uintptr_t)last->bytes.end >= page_bytes)
        return false;
    last->has_gaps |= bytes.start != last->bytes.end;
    last->bytes.end = bytes.end;
    return true;
}

static void watch_ranges(watch wanted, const footprint *touched)
{
    watch last = wanted;
    for (const touched_range *each = touched->ranges.items; each < LIST_END(&touched->ranges); each++) {
        unsigned forbids = each->access == ACCESS_READ ? FORBIDS_WRITES : FORBIDS_ALL;
        span bytes = span_of(each->start, each->bytes);
        if (each->memory != MEMORY_PINNED || forbids != wanted.forbids || extend(&last, bytes))
            continue;
        add_watch(last);
        last = wanted;
        last.bytes = bytes;
    }
    add_watch(last);
}

void watch_work(timeline_point work, const footprint *touched, uint64_t host_function)
{
    if (!footprint_has_pinned(touched) || touched->talks_to_host)
        return;
    LOCKED(&watch_lock);
    if (hazard_is_awaited(work))
        return;
    stray_access_reclaim();
    watch_ranges((watch){.forbids = FORBIDS_WRITES, .work = work, .host_function = host_function}, touched);
    watch_ranges((watch){.forbids = FORBIDS_ALL, .work = work, .host_function = host_function}, touched);
}

static watched_access write_to(const watch *which)
{
    return (watched_access){.start = which->bytes.start,
                            .bytes = (size_t)(which->bytes.end - which->bytes.start),
                            .writes = true,
                            .mirror = which->mirror};
}

static bool is_on_stack(const void *address)
{
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return true;
    pthread_attr_getstack(&attributes, &stack, &bytes);
    pthread_attr_destroy(&attributes);
    return overlap(span_of(stack, bytes), span_of(address, 1));
}

/* Call it while the watches are suspended. Returns the old watch, if the buffer has changed under it. */
static watched_access replace_mirror_watch(const host_watch *wanted, span pages)
{
    watched_access changed = {0};
    span bytes = span_of(wanted->start, wanted->bytes);
    LOCKED(&watch_lock);
    for (size_t i = watches.count; i-- > 0;) {
        const watch *old = &watches.items[i];
        if (old->work.on || old->bytes.start != bytes.start)
            continue;
        if (wanted->site && hash_edges(old) != old->edges_hash)
            changed = write_to(old);
        end_watch(i);
    }
    if (!wanted->forbids_writes)
        return changed;
    watch added = {.bytes = bytes,
                   .pages = pages,
                   .forbids = wanted->forbids_reads ? FORBIDS_ALL : FORBIDS_WRITES,
                   .mirror = wanted->site};
    added.edges_hash = hash_edges(&added);
    stray_access_reclaim();
    has_missed |= !LIST_ADD(&watches, added);
    if (wanted->forbids_reads)
        (void)cover(&unreadable_pages, pages);
    return changed;
}

/* A program may leave a mirror unfreed when its buffer's function returns. So the stack is never protected,
 * and the buffer is compared only at the mirror's own calls. */
void watch_mirror(const host_watch *wanted)
{
    if (!report_change || wanted->bytes == 0)
        return;
    span pages = span_of(wanted->start, 0);
    if (wanted->forbids_writes && !is_on_stack(wanted->start)) {
        LOCKED(&watch_lock);
        pages = pages_to_protect(span_of(wanted->start, wanted->bytes));
    }
    watch_suspend();
    watched_access changed = replace_mirror_watch(wanted, pages);
    watch_resume();
    if (changed.bytes > 0)
        report_change(changed);
}

static bool differs_at_edges(const watch *which)
{
    return has_compared_edges(which) && hash_edges(which) != which->edges_hash;
}

void watch_suspend(void)
{
    LIST(watched_access) changed = {0};
    if (!report_change)
        return;
    {
        LOCKED(&watch_lock);
        if (suspensions++ > 0)
            return;
        set_watched_pages(all_memory(), FORBIDS_ANY, PROT_READ | PROT_WRITE);
        for (size_t i = watches.count; i-- > 0;)
            if (watches.items[i].have_edges_changed ||
                (!device_users && differs_at_edges(&watches.items[i]))) {
                has_missed |= !LIST_ADD(&changed, write_to(&watches.items[i]));
                end_watch(i);
            }
    }
    while (changed.count > 0)
        report_change(changed.items[--changed.count]);
    free(changed.items);
}

void watch_resume(void)
{
    if (!report_change)
        return;
    LOCKED(&watch_lock);
    if (--suspensions > 0)
        return;
    for (size_t i = 0; i < watches.count; i++)
        if (has_compared_edges(&watches.items[i]))
            watches.items[i].edges_hash = hash_edges(&watches.items[i]);
    protect_within(all_memory());
}

/* Bring the edges' hashes up to date, where no watch is suspended. Changes are the host's, or else the
 * device's.
 */
static void rehash_edges(bool is_host_to_blame)
{
    bool is_open = false;
    for (watch *each = watches.items; !suspensions && each < LIST_END(&watches); each++) {
        if (!has_compared_edges(each))
            continue;
        if (!is_open)
            set_watched_pages(all_memory(), FORBIDS_ALL, PROT_READ);
        is_open = true;
        uint64_t hash = hash_edges(each);
        each->have_edges_changed |= is_host_to_blame && hash != each->edges_hash;
        each->edges_hash = hash;
    }
    if (is_open)
        protect_within(all_memory());
}

void watch_begin_device_work(void)
{
    LOCKED(&watch_lock);
    if (device_users++ == 0)
        rehash_edges(true);
}

void watch_end_device_work(void)
{
    LOCKED(&watch_lock);
    if (--device_users == 0)
        rehash_edges(false);
    if (opened_for_device.start)
        protect_within(opened_for_device);
    opened_for_device = (span){0};
}

void watch_note_host_functions(uint64_t oldest)
{
    LOCKED(&watch_lock);
    for (watch *each = watches.items; each < LIST_END(&watches); each++)
        if (each->host_function && each->host_function < oldest)
            begin_watch(each);
}

void watch_end_awaited(void)
{
    if (!is_watching())
        return;
    LOCKED(&watch_lock);
    size_t kept = 0;
    for (const watch *each = watches.items; each < LIST_END(&watches); each++)
        if (!each->work.on || !hazard_is_awaited(each->work))
            watches.items[kept++] = *each;
    __atomic_store_n(&watches.count, kept, __ATOMIC_RELAXED);
}

/* A watch ends once it has found an access, unless that may have been in one of its gaps. */
static watched_access touch(span bytes, bool writes)
{
    watched_access found = {.start = bytes.start, .writes = writes};
    for (size_t i = watches.count; i-- > 0;) {
        const watch *each = &watches.items[i];
        if (each->host_function || !overlap(each->bytes, bytes) ||
            (!writes && each->forbids == FORBIDS_WRITES))
            continue;
        found.bytes = (size_t)(bytes.end - bytes.start);
        found.mirror = each->mirror;
        if (!each->has_gaps)
            end_watch(i);
    }
    return found;
}

watched_access watch_touch(const void *start, size_t bytes, bool writes)
{
    if (!is_watching() || bytes == 0 ||
        __atomic_load_n(&watch_lock.holder, __ATOMIC_RELAXED) == pthread_self())
        return (watched_access){0};
    LOCKED(&watch_lock);
    span used = span_of(start, bytes);
    watched_access found = suspensions ? (watched_access){0} : touch(used, writes);
    span pages = {.start = page_of(used.start), .end = page_of(used.end + page_bytes - 1)};
    set_watched_pages(pages, writes ? FORBIDS_ANY : FORBIDS_ALL, PROT_READ | PROT_WRITE);
    return found;
}

/* Until that work ends. */
static void open_for_device(span byte)
{
    for (const watch *each = watches.items; each < LIST_END(&watches); each++)
        if (overlap(each->pages, byte)) {
            set_protection(each->pages, PROT_READ | PROT_WRITE);
            opened_for_device = opened_for_device.start ? hull(opened_for_device, each->pages) : each->pages;
        }
}

static bool is_protected(span page)
{
    for (const watch *each = watches.items; each < LIST_END(&watches); each++)
        if (overlap(each->pages, page))
            return true;
    return false;
}

static void protect_again(void *page)
{
    LOCKED(&watch_lock);
    protect_within(span_of(page, page_bytes));
}

/* A fault does not say whether it reads or writes. So a page that allows neither is first opened for reading,
 * and if the instruction faults again, it writes. Without a single step, the rest of that page is not watched
 * until the device next runs. */
bool watch_take_fault(watched_access *found, const void *address, bool is_device)
{
    static _Thread_local struct {
        const void *address;
        uint64_t changes;
    } latest __attribute__((tls_model("initial-exec")));
    if (!__atomic_load_n(&changes, __ATOMIC_RELAXED) ||
        __atomic_load_n(&watch_lock.holder, __ATOMIC_RELAXED) == pthread_self())
        return false;
    LOCKED(&watch_lock);
    span byte = span_of(address, 1), page = span_of(page_of(byte.start), page_bytes);
    bool is_repeated = latest.address == address && latest.changes == changes;
    bool is_watched = !suspensions && is_protected(page);
    if (is_watched && is_device) {
        open_for_device(byte);
    } else if (is_watched) {
        *found = touch(byte, is_repeated);
        bool stays_watched = is_protected(page);
        set_protection(page, stays_watched && !is_repeated ? PROT_READ : PROT_READ | PROT_WRITE);
        if (stays_watched && !is_repeated)
            single_step_ask(protect_again, page.start);
    }
    latest.address = address;
    latest.changes = changes;
    /* Another thread may have removed the protection since the fault, so an unknown one is tried once more.
     */
    return is_watched || !is_repeated;
}

bool watch_has_missed(void)
{
    LOCKED(&watch_lock);
    return has_missed;
}
