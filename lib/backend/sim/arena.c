/* The sim device's memory: a first-fit allocator over one protected mapping, and the SIGSEGV handler that
 * explains a stray access to it. */
#include "backend/sim/arena.h"

#include "base/settings.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256, PADDING = 64, HUGE_PAGE = 2 << 20 };

typedef struct {
    size_t start, end;
} gap;

static char *base;
static size_t capacity;
static size_t reach;   /* the high-water mark of allocations; only this much is ever made accessible */
static LIST(gap) gaps; /* in order of address */
static int openings;
static struct sigaction previous_handler;

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's names, present if the program uses it
void __asan_poison_memory_region(const volatile void *start, size_t bytes)
    __attribute__((weak, visibility("default")));
void __asan_unpoison_memory_region(const volatile void *start, size_t bytes)
    __attribute__((weak, visibility("default")));
// NOLINTEND(bugprone-reserved-identifier)

bool arena_holds(const void *pointer)
{
    const char *start = __atomic_load_n(&base, __ATOMIC_ACQUIRE);
    return start && (uintptr_t)pointer - (uintptr_t)start < capacity;
}

static void on_fault(int signal_number, siginfo_t *info, void *context)
{
    static const char message[] =
        "ferry: host code touched the memory of the sim device, which would crash on a GPU "
        "too. Copy the values to the host first.\n";
    static const char overrun[] =
        "ferry: a kernel or a routine on sim went far beyond its arrays. AddressSanitizer finds the line.\n";
    if (info->si_code > 0 && arena_holds(info->si_addr))
        (void)!write(STDERR_FILENO, openings ? overrun : message, strlen(openings ? overrun : message));
    if (previous_handler.sa_handler == SIG_DFL || previous_handler.sa_handler == SIG_IGN) {
        sigaction(signal_number, &previous_handler, NULL); /* the instruction runs again, and faults */
        if (info->si_code <= 0)
            (void)raise(signal_number); /* it was sent, so it would not come again */
    } else if (previous_handler.sa_flags & SA_SIGINFO) {
        previous_handler.sa_sigaction(signal_number, info, context);
    } else {
        previous_handler.sa_handler(signal_number);
    }
}

static size_t round_up(size_t bytes, size_t multiple)
{
    return (bytes + multiple - 1) / multiple * multiple;
}

ferry_status arena_capacity(uint64_t *bytes)
{
    *bytes = base ? capacity : 16ULL << 30;
    return base ? FERRY_OK : setting_read(bytes, SETTING_SIM_MEMORY);
}

ferry_status arena_start(void)
{
    if (base)
        return FERRY_OK;
    uint64_t bytes;
    TRY(arena_capacity(&bytes));
    REQUIRE_MEMORY(LIST_RESERVE(&gaps, 1));
    size_t mapped = bytes + 2UL * HUGE_PAGE;
    char *start = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE_OR(FERRY_ERR_MEMORY, start != MAP_FAILED,
               "cannot reserve %s for sim (%s): lower FERRY_SIM_MEMORY", label_bytes(bytes).string,
               strerror(errno));
    (void)madvise(start, mapped, MADV_HUGEPAGE); /* opening and closing cost time for each page */
    capacity = bytes;
    gaps.items[gaps.count++] = (gap){.end = capacity};
    __atomic_store_n(&base, start + (round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start),
                     __ATOMIC_RELEASE);
    struct sigaction handler = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &handler, &previous_handler);
    return FERRY_OK;
}

static size_t padded(size_t bytes)
{
    return round_up(bytes + PADDING, ALIGNMENT);
}

static void remove_gap(size_t i)
{
    memmove(&gaps.items[i], &gaps.items[i + 1], (--gaps.count - i) * sizeof(gap));
}

/* The first `gaps` gaps are known to be too small for `bytes`. Skipping them keeps a run of allocations
 * linear in time. */
static struct {
    size_t gaps, bytes;
} too_small;

ferry_status arena_allocate(void **out, size_t bytes)
{
    for (size_t i = bytes >= too_small.bytes ? too_small.gaps : 0; i < gaps.count && bytes <= capacity; i++) {
        gap *fit = &gaps.items[i];
        if (fit->end - fit->start < padded(bytes))
            continue;
        too_small.gaps = i, too_small.bytes = bytes;
        *out = base + fit->start;
        fit->start += padded(bytes);
        if (fit->start > reach)
            reach = round_up(fit->start, HUGE_PAGE);
        if (fit->start == fit->end)
            remove_gap(i);
        if (openings > 0) /* a user's routine is allocating while it runs */
            (void)mprotect(base, reach, PROT_READ | PROT_WRITE);
        return FERRY_OK;
    }
    return FAIL(FERRY_ERR_MEMORY, "sim is full: it has %s, which FERRY_SIM_MEMORY sets",
                label_bytes(capacity).string);
}

void arena_release(void *pointer, size_t bytes)
{
    gap freed = {.start = (size_t)((char *)pointer - base)};
    freed.end = freed.start + padded(bytes);
    too_small.gaps = 0;
    size_t i = gaps.count;
    while (i > 0 && gaps.items[i - 1].start > freed.start)
        i--;
    if (i < gaps.count && gaps.items[i].start == freed.end) {
        freed.end = gaps.items[i].end;
        remove_gap(i);
    }
    if (i > 0 && gaps.items[i - 1].end == freed.start) {
        gaps.items[i - 1].end = freed.end;
    } else if (LIST_RESERVE(&gaps, gaps.count + 1)) {
        memmove(&gaps.items[i + 1], &gaps.items[i], (gaps.count++ - i) * sizeof(gap));
        gaps.items[i] = freed;
    }
}

ferry_status arena_open(void)
{
    REQUIRE_OR(FERRY_ERR_MEMORY, mprotect(base, reach, PROT_READ | PROT_WRITE) == 0,
               "the host cannot back %s of sim memory: %s", label_bytes(reach).string, strerror(errno));
    openings++;
    return FERRY_OK;
}

void arena_close(void)
{
    if (--openings == 0)
        (void)mprotect(base, reach, PROT_NONE);
}

bool arena_is_sanitized(void)
{
    return __asan_poison_memory_region != NULL;
}

void arena_mark(void *pointer, size_t bytes, bool live)
{
    __asan_poison_memory_region(pointer, padded(bytes));
    if (live)
        __asan_unpoison_memory_region(pointer, bytes);
}
