/* The sim device's allocator: its capacity, and first-fit blocks with CUDA's alignment and a gap after each.
 */
#include "device/backend/sim/arena.h"

#include "base/settings.h"
#include "base/text.h"
#include "device/backend/sim/devices.h"
#include "device/backend/sim/gaps.h"
#include "device/backend/sim/mapping.h"
#include "device/backend/sim/stray_access.h"

#include <unistd.h>

enum { ALIGNMENT = 512, PADDING = 64 };
enum { MARGINS_IN_BLOCK = 8, WIDEST_MARGIN = 512 << 10, FIRST_MARGIN = 64 << 10 };
#define DEFAULT_CAPACITY (16ULL << 30)

static char *base;
static size_t capacity; /* of each device */
static size_t room;     /* that all devices have left */
static bool has_margins;

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's names, present if the program uses it
void __asan_poison_memory_region(const volatile void *start, size_t bytes)
    __attribute__((weak, visibility("default")));
void __asan_unpoison_memory_region(const volatile void *start, size_t bytes)
    __attribute__((weak, visibility("default")));
// NOLINTEND(bugprone-reserved-identifier)

void arena_use_margins(void)
{
    has_margins = true;
}

ferry_status arena_capacity(uint64_t *bytes)
{
    if (base) {
        *bytes = capacity;
        return FERRY_OK;
    }
    size_t allowance = mapping_allowance() / (size_t)sim_device_count();
    if (has_margins)
        allowance = allowance / (MARGINS_IN_BLOCK + 3) * MARGINS_IN_BLOCK;
    *bytes = allowance < DEFAULT_CAPACITY ? allowance : DEFAULT_CAPACITY;
    return setting_read(bytes, SETTING_SIM_MEMORY);
}

ferry_status arena_start(void)
{
    if (base)
        return FERRY_OK;
    uint64_t bytes;
    TRY(arena_capacity(&bytes));
    size_t of_all;
    if (__builtin_mul_overflow(bytes, sim_device_count(), &of_all))
        of_all = SIZE_MAX;
    room = of_all;
    if (has_margins && of_all < SIZE_MAX / 2)
        of_all += of_all / MARGINS_IN_BLOCK * 2 + FIRST_MARGIN;
    size_t first;
    REQUIRE_MEMORY(gaps_start(of_all) && (!has_margins || gaps_take(&first, FIRST_MARGIN)));
    capacity = bytes;
    return mapping_reserve(&base, of_all);
}

/* With several devices no blocks share a page, so that each can be protected from the others' kernels. */
static size_t alignment(void)
{
    return sim_device_count() > 1 ? (size_t)sysconf(_SC_PAGESIZE) : ALIGNMENT;
}

static size_t padded(size_t bytes)
{
    return (bytes + PADDING + alignment() - 1) / alignment() * alignment();
}

/* On each side. */
static size_t margin(size_t bytes)
{
    return has_margins ? min_of(bytes / MARGINS_IN_BLOCK, WIDEST_MARGIN) / alignment() * alignment() : 0;
}

ferry_status arena_allocate(void **out, size_t bytes)
{
    size_t start, taken = padded(bytes) + 2 * margin(bytes);
    REQUIRE_OR(FERRY_ERR_MEMORY, bytes <= capacity && padded(bytes) <= room && taken <= gaps_widest(),
               "sim is full: it has %s, which FERRY_SIM_MEMORY sets", label_bytes(capacity).string);
    REQUIRE_MEMORY(gaps_take(&start, taken));
    ferry_status status = mapping_use(start + taken);
    if (status != FERRY_OK) {
        gaps_return(start, taken);
        return status;
    }
    /* No earlier, since some language runtimes install their handler only where they find the default. */
    stray_access_handle();
    room -= padded(bytes);
    *out = base + start + margin(bytes);
    return FERRY_OK;
}

void arena_release(void *pointer, size_t bytes)
{
    room += padded(bytes);
    gaps_return((size_t)((char *)pointer - base) - margin(bytes), padded(bytes) + 2 * margin(bytes));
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

void arena_poison(void *pointer, size_t bytes)
{
    if (arena_is_sanitized())
        __asan_poison_memory_region(pointer, bytes);
}
