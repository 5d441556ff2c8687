/* Opening and closing the sim device's memory, at a cost that does not depend on how much of it is in use.
 *
 * mprotect visits every page. mremap moves an aligned GiB by changing one entry of the page tables. So to
 * close, the pages are "parked": moved to addresses that the program has no pointer to. The empty range that
 * they leave is then protected. To open, they are moved back. The memory is private and is all there while
 * it is open, so fork, system calls and raw pointers work on it as on any other, and no signal is involved.
 *
 * What cannot be parked is protected where it lies, which is as safe but slower. That happens where the
 * kernel refuses the move (before Linux 5.7), and where `ulimit -v` leaves no addresses to park at. */
#include "device/backend/sim/mapping.h"

#include "base/file.h"

#include <errno.h>
#include <linux/mman.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, GIB = 1 << 30 };

static char *base;
static size_t device_bytes;
static size_t reach; /* the high-water mark of use, in whole huge pages */
static int openings;
static size_t opened; /* while open: the bytes from `base` that are accessible */

static char *parking;   /* the last whole GiBs of the reservation */
static size_t parkable; /* how many bytes from `base` may be parked */
static size_t parked;   /* and how many are */

static size_t round_up(size_t bytes, size_t multiple)
{
    return (bytes + multiple - 1) / multiple * multiple;
}

static size_t mapped_by_process(void)
{
    SCOPED_TEXT(pages);
    (void)file_read(&pages, "/proc/self/statm", SIZE_MAX);
    return strtoul(text_string(&pages), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t mapping_allowance(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return (limit.rlim_cur - min_of(limit.rlim_cur, mapped_by_process())) / 2 / HUGE_PAGE * HUGE_PAGE;
}

static char *reserve_aligned(size_t bytes, size_t alignment)
{
    char *start =
        mmap(NULL, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t before = round_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (before > 0)
        (void)munmap(start, before);
    (void)munmap(start + before + bytes, alignment - before);
    return start + before;
}

ferry_status mapping_reserve(char **start, size_t capacity)
{
    size_t needed = round_up(min_of(capacity, SIZE_MAX / 4), HUGE_PAGE);
    size_t bytes = min_of(2 * round_up(needed, GIB), mapping_allowance());
    *start = bytes >= needed && bytes >= 2UL * GIB ? reserve_aligned(bytes, GIB) : NULL;
    if (*start) {
        parkable = bytes / GIB / 2 * GIB;
        parking = *start + bytes / GIB * GIB - parkable;
    } else {
        bytes = needed;
        *start = reserve_aligned(bytes, HUGE_PAGE);
    }
    REQUIRE_OR(FERRY_ERR_MEMORY, *start, "cannot reserve %s for sim (%s): lower FERRY_SIM_MEMORY",
               label_bytes(capacity).string, strerror(errno));
    (void)madvise(*start, bytes, MADV_HUGEPAGE);
    device_bytes = capacity;
    __atomic_store_n(&base, *start, __ATOMIC_RELEASE);
    return FERRY_OK;
}

/* mremap takes a range that is one mapping to the kernel. So the memory is made accessible and moved in fixed
 * segments, which end at 1, 2, 4... GiB. This gives the end of the one that holds `offset`. */
static size_t segment_end(size_t offset)
{
    size_t end = GIB;
    while (end <= offset)
        end *= 2;
    return min_of(end, parkable);
}

/* MREMAP_DONTUNMAP leaves an empty mapping at `from`, so that another thread's mmap cannot land there. This
 * is the bare system call, because MPI libraries hook mremap, and some of their hooks drop the last argument.
 */
static bool move(char *to, char *from, size_t bytes, unsigned long flags)
{
    return syscall(SYS_mremap, from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED | flags, to) != -1;
}

static void park(void)
{
    while (parked < parkable && segment_end(parked) <= opened) {
        size_t bytes = segment_end(parked) - parked;
        if (move(parking + parked, base + parked, bytes, MREMAP_DONTUNMAP))
            parked += bytes;
        else
            parkable = parked; /* for good: a failed move may have unmapped its destination */
    }
}

/* The empty mapping that a move leaves counts against `ulimit -d` and a strict overcommit policy. If there is
 * no longer room for it, the pages come back without one, and are not parked again. */
static ferry_status unpark(void)
{
    while (parked > 0) {
        size_t start = 0;
        while (segment_end(start) < parked)
            start = segment_end(start);
        if (!move(base + start, parking + start, parked - start, MREMAP_DONTUNMAP)) {
            REQUIRE_OR(FERRY_ERR_MEMORY, move(base + start, parking + start, parked - start, 0),
                       "the host cannot map sim's memory: %s", strerror(errno));
            parkable = start;
        }
        parked = start;
    }
    return FERRY_OK;
}

static bool open_up_to(size_t bytes)
{
    if (bytes > opened && mprotect(base + opened, bytes - opened, PROT_READ | PROT_WRITE) != 0)
        return false;
    opened = max_of(opened, bytes);
    return true;
}

/* Whole segments are opened, so that they can be parked, unless one huge page is all there is to protect. */
static ferry_status open_used(void)
{
    bool will_park = reach > HUGE_PAGE && reach <= parkable;
    REQUIRE_OR(FERRY_ERR_MEMORY, (will_park && open_up_to(segment_end(reach - 1))) || open_up_to(reach),
               "the host cannot back %s of sim memory: %s", label_bytes(reach).string, strerror(errno));
    return FERRY_OK;
}

static void protect(void)
{
    park();
    (void)mprotect(base, opened, PROT_NONE);
    opened = 0;
}

/* Under `ulimit -v`, the parking addresses are the device's own last ones, until it needs them. */
static ferry_status give_up_parking(void)
{
    size_t bytes = parkable;
    if (openings == 0)
        TRY(unpark());
    (void)mprotect(parking, bytes, PROT_NONE);
    if (openings == 0)
        (void)mprotect(base, bytes, PROT_NONE);
    parkable = 0;
    return FERRY_OK;
}

ferry_status mapping_use(size_t bytes)
{
    if (bytes <= reach)
        return FERRY_OK;
    if (parkable > 0 && base + bytes > parking)
        TRY(give_up_parking());
    __atomic_store_n(&reach, round_up(bytes, HUGE_PAGE), __ATOMIC_RELAXED);
    return openings > 0 ? open_used() : FERRY_OK; /* a user's routine may allocate while it runs */
}

ferry_status mapping_open(void)
{
    if (openings == 0) {
        size_t returned = parked;
        TRY(unpark());
        opened = returned;
    }
    ferry_status status = open_used();
    if (status == FERRY_OK)
        __atomic_store_n(&openings, openings + 1, __ATOMIC_RELAXED);
    else if (openings == 0)
        protect();
    return status;
}

void mapping_close(void)
{
    __atomic_store_n(&openings, openings - 1, __ATOMIC_RELAXED);
    if (openings == 0)
        protect();
}

bool mapping_is_open(void)
{
    return __atomic_load_n(&openings, __ATOMIC_RELAXED) > 0;
}

bool mapping_reaches(const void *pointer)
{
    return mapping_holds(pointer) &&
           (size_t)((const char *)pointer - base) < __atomic_load_n(&reach, __ATOMIC_RELAXED);
}

bool mapping_holds(const void *pointer)
{
    const char *start = __atomic_load_n(&base, __ATOMIC_ACQUIRE);
    return start && (uintptr_t)pointer - (uintptr_t)start < device_bytes;
}
