/* The table of managed allocations, their protection, and their migrations.
 *
 * A piece is accessible only while its side runs, but need not be even then. When the host and a kernel take
 * turns, only what was made accessible in the last turn is protected again. A fault on a piece that is on the
 * right side already moves nothing, and opens its neighbours too. So a launch costs nothing for memory that
 * neither it nor the host has touched since the previous one.
 *
 * Small allocations that are neighbours on a GPU share a piece, and so its side (managed_layout.h). Each
 * still has a mapping of its own, in which it has its GPU's offset in a piece, so that an overrun is found.
 */
#include "runtime/managed.h"

#include "base/hash_map.h"
#include "base/number.h"
#include "runtime/managed_layout.h"

#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 64, NEIGHBOUR_PIECES = 64 };

typedef enum { NOWHERE, ON_HOST, ON_DEVICE } side; /* a piece is nowhere until its first use */

typedef struct {
    size_t first, end;
} interval;

typedef struct allocation {
    char *start; /* of its first piece */
    size_t pieces;
    interval used; /* the bytes from there that the program has */
    block_part *place;
    interval open;                      /* it holds all pieces that are accessible */
    struct allocation *next, *previous; /* in `in_use`, unless that is empty */
    uint8_t *sides;                     /* of its pieces, in its block */
    bool has_variables;                 /* its pages are the program's own */
} allocation;

/* Guards the table. The handler of a fault takes it, so no managed byte is touched under it. */
static mutex managed_lock = MUTEX_INITIALIZER;
static void *allocations; /* a tsearch tree */
static allocation *in_use;
static size_t live_count; /* for readers without the lock */
static uint64_t moved_by_kernel;
static uint64_t turns;

/* Held from managed_begin_work to managed_end_work. It comes before every other lock. */
static pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;

bool managed_exists(void)
{
    return __atomic_load_n(&live_count, __ATOMIC_RELAXED) > 0;
}

/* A key has no pieces, and equals the allocation that it lies in. */
static int compare_allocations(const void *left, const void *right)
{
    const allocation *a = left, *b = right;
    if ((uintptr_t)a->start - (uintptr_t)b->start < b->pieces * PIECE_BYTES)
        return 0;
    return (uintptr_t)a->start < (uintptr_t)b->start ? -1 : 1;
}

static allocation *allocation_at(const void *address)
{
    allocation **found = tfind(&(allocation){.start = (char *)address}, &allocations, compare_allocations);
    return found ? *found : NULL;
}

static bool is_in_use(const allocation *which)
{
    return which->open.end > 0;
}

static void remove_from_use(allocation *which)
{
    *(which->previous ? &which->previous->next : &in_use) = which->next;
    if (which->next)
        which->next->previous = which->previous;
}

static void widen_open(allocation *in, size_t first, size_t end)
{
    interval *which = &in->open;
    if (!is_in_use(in)) {
        in->previous = NULL;
        in->next = in_use;
        if (in_use)
            in_use->previous = in;
        in_use = in;
    }
    if (which->end == 0 || first < which->first)
        which->first = first;
    if (end > which->end)
        which->end = end;
}

static void protect(char *start, size_t bytes, int protection)
{
    if (mprotect(start, bytes, protection) != 0)
        end_program(&(ferry_site){.file = "managed memory"},
                    "it is in more pieces than vm.max_map_count allows.");
}

static void set_access(allocation *in, size_t first, size_t end, bool is_accessible)
{
    if (is_accessible)
        widen_open(in, first, end);
    protect(in->start + first * PIECE_BYTES, (end - first) * PIECE_BYTES,
            is_accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static void begin_turn(void)
{
    turns++;
    for (; in_use; in_use = in_use->next) {
        set_access(in_use, in_use->open.first, in_use->open.end, false);
        in_use->open = (interval){0};
    }
}

/** The pieces that some bytes lie in, as far as their allocation goes. */
typedef struct {
    allocation *in; /* NULL if they are not managed */
    size_t first, end;
} piece_range;

static piece_range pieces_of(const void *start, size_t bytes)
{
    allocation *in = allocation_at(start);
    if (!in || bytes == 0)
        return (piece_range){0};
    size_t offset = (size_t)((const char *)start - in->start), room = in->pieces * PIECE_BYTES - offset;
    return (piece_range){.in = in,
                         .first = offset / PIECE_BYTES,
                         .end = (offset + (bytes < room ? bytes : room) - 1) / PIECE_BYTES + 1};
}

/* Returns the bytes that came from the other side. */
static uint64_t move(piece_range range, side to)
{
    uint64_t moved = 0;
    for (size_t i = range.first; i < range.end; i++) {
        size_t first = max_of(range.in->used.first, i * PIECE_BYTES);
        size_t end = min_of(range.in->used.end, (i + 1) * PIECE_BYTES);
        if (range.in->sides[i] != to && range.in->sides[i] != NOWHERE && first < end)
            moved += end - first;
        range.in->sides[i] = to;
    }
    return moved;
}

/* With its neighbours that are on the same side. */
static piece_range with_neighbours(piece_range range)
{
    const uint8_t *sides = range.in->sides, own = sides[range.first];
    while (range.first % NEIGHBOUR_PIECES != 0 && sides[range.first - 1] == own)
        range.first--;
    while (range.end % NEIGHBOUR_PIECES != 0 && range.end < range.in->pieces && sides[range.end] == own)
        range.end++;
    return range;
}

/* Tell the checks for hazards that the host is to get these pieces. True if work that it has not waited for
 * uses them. */
static bool allow_host(piece_range range)
{
    return simulator_allow_host(range.in->start + range.first * PIECE_BYTES,
                                (range.end - range.first) * PIECE_BYTES);
}

static bool can_lock(void)
{
    return managed_exists() && __atomic_load_n(&managed_lock.holder, __ATOMIC_RELAXED) != pthread_self();
}

/* False if the bytes are not managed. `is_used` if that side is about to use them. */
static bool migrate(uint64_t *moved, const void *start, size_t bytes, side to, bool is_used)
{
    if (!can_lock())
        return false;
    LOCKED(&managed_lock);
    piece_range range = pieces_of(start, bytes);
    if (!range.in)
        return false;
    *moved = move(range, to);
    if (is_used && (to == ON_DEVICE || !allow_host(with_neighbours(range))))
        range = with_neighbours(range);
    else if (!is_used && range.in->place->bytes < SHARED_BLOCK_BYTES)
        begin_turn(); /* another allocation may have these pieces open */
    set_access(range.in, range.first, range.end, is_used);
    return true;
}

/* A hash of this thread's latest fault and its turn, while that page has stayed open. */
static _Thread_local uint64_t latest_fault;

static void close_page(void *page)
{
    LOCKED(&managed_lock);
    latest_fault = 0;
    if (allocation_at(page))
        protect(page, (size_t)sysconf(_SC_PAGESIZE), PROT_NONE);
}

/* The host's access may race with work that it has not waited for, so it then gets only the page that it
 * needs. A fault does not say whether it reads or writes. So that page is first opened for reading, and if
 * the instruction faults again, it writes. False if the address is not managed. */
static bool migrate_for_host(uint64_t *moved, bool *may_race, bool *writes, char *address)
{
    if (!can_lock())
        return false;
    LOCKED(&managed_lock);
    piece_range range = pieces_of(address, 1);
    if (!range.in)
        return false;
    *moved = move(range, ON_HOST);
    piece_range wide = with_neighbours(range);
    if (!(*may_race = allow_host(wide))) {
        set_access(wide.in, wide.first, wide.end, true);
        return true;
    }
    uint64_t fault = hash_mix(hash_mix(0, turns), (uintptr_t)address);
    *writes = fault == latest_fault;
    latest_fault = fault;
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *page = address - (uintptr_t)address % page_bytes;
    widen_open(range.in, range.first, range.end);
    protect(page, page_bytes, *writes ? PROT_READ | PROT_WRITE : PROT_READ);
    if (!*writes)
        simulator_single_step(close_page, page);
    return true;
}

bool managed_take_fault(void *address, void *instruction)
{
    uint64_t moved = 0;
    if (ferry_cuda_this_block_.is_running) {
        bool is_managed = migrate(&moved, address, 1, ON_DEVICE, true);
        __atomic_add_fetch(&moved_by_kernel, moved, __ATOMIC_RELAXED);
        return is_managed;
    }
    bool may_race = false, writes = false;
    if (!migrate_for_host(&moved, &may_race, &writes, address))
        return false;
    if (may_race)
        simulator_note_host_access(address, 1, writes, instruction);
    if (moved)
        simulator_record_migration(simulator_callers(instruction), FERRY_TO_HOST, moved);
    return true;
}

void managed_begin_work(ferry_context *ctx, bool is_kernel)
{
    pthread_mutex_lock(&work_lock);
    simulator_install_fault_handler();
    (void)simulator_run_queue();
    (void)simulator_run_stream(ctx);
    LOCKED(&managed_lock);
    if (is_kernel)
        begin_turn();
}

void managed_open(void *start, size_t bytes)
{
    LOCKED(&managed_lock);
    piece_range range = pieces_of(start, bytes);
    for (size_t i = range.first; i < range.end; i++)
        if (range.in->sides[i] == NOWHERE)
            range.in->sides[i] = ON_DEVICE;
    if (range.in)
        set_access(range.in, range.first, range.end, true);
}

void managed_end_work(ferry_context *ctx, const call_stack *callers)
{
    if (!simulator_run_stream(ctx))
        blind_spot_add(
            "The work at %s:%d waited for the host or for another stream, so the ledger may lack its "
            "migrations of managed memory.",
            callers->frames[0]->file, callers->frames[0]->line);
    {
        LOCKED(&managed_lock);
        begin_turn();
    }
    uint64_t moved = __atomic_exchange_n(&moved_by_kernel, 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&work_lock);
    if (moved)
        simulator_record_migration(callers, FERRY_TO_DEVICE, moved);
}

static bool map_allocation(allocation *added, size_t bytes)
{
    size_t offset = added->place->offset % PIECE_BYTES;
    added->used = (interval){.first = offset, .end = offset + bytes};
    added->sides = added->place->sides + added->place->offset / PIECE_BYTES;
    added->pieces = (added->used.end + GUARD_BYTES + PIECE_BYTES - 1) / PIECE_BYTES;
    size_t mapped = added->pieces * PIECE_BYTES;
    added->start = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (added->start == MAP_FAILED)
        return false;
    if (!tsearch(added, &allocations, compare_allocations)) {
        (void)munmap(added->start, mapped);
        return false;
    }
    allow_only(added->start, 0, offset);
    allow_only(added->start + offset, bytes, mapped - offset);
    return true;
}

/* The program's pointer, or NULL. */
static char *add_allocation(size_t bytes)
{
    allocation *added = calloc(1, sizeof *added);
    LOCKED(&managed_lock);
    block_part *place = added ? managed_layout_take(bytes) : NULL;
    if (place) {
        added->place = place;
        if (map_allocation(added, bytes)) {
            __atomic_store_n(&live_count, live_count + 1, __ATOMIC_RELAXED);
            return added->start + added->used.first;
        }
        managed_layout_return(place);
    }
    free(added);
    return NULL;
}

void managed_free(void *start)
{
    LOCKED(&managed_lock);
    allocation *gone = allocation_at(start);
    tdelete(gone, &allocations, compare_allocations);
    if (is_in_use(gone))
        remove_from_use(gone);
    __atomic_store_n(&live_count, live_count - 1, __ATOMIC_RELAXED);
    size_t bytes = gone->pieces * PIECE_BYTES;
    if (gone->has_variables) {
        (void)mprotect(gone->start, bytes, PROT_READ | PROT_WRITE);
    } else {
        allow_only(gone->start, bytes, bytes);
        (void)munmap(gone->start, bytes);
    }
    managed_layout_return(gone->place);
    free(gone);
}

static void note_prefetching(void)
{
    static bool is_noted;
    if (!__atomic_exchange_n(&is_noted, true, __ATOMIC_RELAXED))
        note_add(
            "A GPU also moves managed memory ahead of its use, so its first steps can have migrations that "
            "sim lacks.");
}

cudaError_t managed_adopt(void *start, size_t bytes)
{
    note_prefetching();
    simulator_install_fault_handler();
    allocation *added = malloc(sizeof *added);
    CUDA_REQUIRE(added, cudaErrorMemoryAllocation);
    LOCKED(&managed_lock);
    *added = (allocation){.start = start,
                          .pieces = (bytes + PIECE_BYTES - 1) / PIECE_BYTES,
                          .used = {.end = bytes},
                          .place = managed_layout_take(bytes),
                          .has_variables = true};
    if (!added->place || !tsearch(added, &allocations, compare_allocations)) {
        free(added);
        return cudaErrorMemoryAllocation;
    }
    added->sides = added->place->sides + added->place->offset / PIECE_BYTES;
    memset(added->sides, ON_HOST, added->pieces);
    widen_open(added, 0, added->pieces);
    __atomic_store_n(&live_count, live_count + 1, __ATOMIC_RELAXED);
    return cudaSuccess;
}

bool managed_is_variable(const void *address)
{
    LOCKED(&managed_lock);
    const allocation *found = allocation_at(address);
    return found && found->has_variables;
}

char *managed_allocate(size_t bytes)
{
    note_prefetching();
    char *start = add_allocation(bytes);
    if (start)
        simulator_install_fault_handler();
    return start;
}

bool managed_open_for_host(const void *start, size_t bytes)
{
    uint64_t moved = 0;
    bool is_managed = migrate(&moved, start, bytes, ON_HOST, true);
    if (moved)
        simulator_record_migration(simulator_callers(NULL), FERRY_TO_HOST, moved);
    return is_managed;
}

void managed_prefetch(const void *start, size_t bytes, ferry_kinds direction)
{
    uint64_t moved = 0;
    if (migrate(&moved, start, bytes, direction == FERRY_TO_HOST ? ON_HOST : ON_DEVICE, false) && moved)
        simulator_record_migration(simulator_callers(NULL), direction, moved);
}
