/* What is known of one launch while its accesses are checked. Only the files of this folder use its fields.
 *
 * A checked launch runs one block at a time (turns.c), so none of this needs atomics, and its findings do not
 * depend on timing. */
#ifndef CHECKS_CHECKER_H
#define CHECKS_CHECKER_H

#include "base/hash_map.h"
#include "checks/checks.h"

/** Guards what the launches share: their history, the reports made, the spare shadow memory and the heap. */
extern mutex checks_lock;

typedef enum {
    LOAD,
    BULK_LOAD, /* of a struct, or by memcpy */
    VOLATILE_LOAD,
    ATOMIC_LOAD,
    STORE,
    VOLATILE_STORE,
    ATOMIC_STORE,
    ATOMIC_UPDATE,
} operation;

static inline bool is_load(operation which)
{
    return which < STORE;
}

/** One access: from the highest bit, its logical time, its thread's rank in the block, two flags, and the
 * index of its site. 0 is none. */
typedef uint64_t access_record;

enum { TIME_SHIFT = 32, RANK_SHIFT = 22, MAX_SITES = 1 << 20 };
enum {
    RECORD_VOLATILE = 1 << 20,
    RECORD_STRONG = 1 << 21
}; /* PTX calls volatile and atomic accesses strong */

static inline uint32_t time_of(access_record access)
{
    return (uint32_t)(access >> TIME_SHIFT);
}

static inline unsigned rank_of(access_record access)
{
    return (uint32_t)access >> RANK_SHIFT;
}

typedef struct {
    const char *start;
    size_t bytes;
} byte_range;

static inline bool range_holds(byte_range range, const void *address)
{
    return (uintptr_t)address - (uintptr_t)range.start < range.bytes;
}

typedef enum {
    SPACE_PRIVATE, /* no other thread writes it: locals, arguments, constants and the runtime's own data */
    SPACE_SHARED,
    SPACE_GLOBAL,
    SPACE_HEAP, /* of malloc in device code */
} memory_space;

typedef enum { PLANE_LOADS, PLANE_STORES, PLANE_ATOMICS, PLANES } plane_id;

/** The shadow of a small part of one allocation or variable. */
typedef struct {
    byte_range range;
    memory_space space;
    memory_kind kind;                          /* in SPACE_GLOBAL */
    written_share written, allocation_written; /* before this launch */
    unsigned cell_shift;                       /* a cell is 1, 2, 4 or 8 bytes */
    access_record *planes[PLANES];             /* each NULL, or with a record for each cell */
} span;

/** A loaded value, while unwritten.c looks for a store of it. */
typedef struct {
    uint64_t value;
    size_t bytes;
    unsigned rank, stores_left;
} value_probe;

/** One instruction's loads, or its stores. */
typedef struct {
    byte_range range;   /* around its latest access */
    span *shadow;       /* of that range, or NULL if there is nothing to record */
    access_record bits; /* its flags and its index */
    operation does;
    const void *instruction; /* NULL for the runtime's own accesses */
    const ferry_site *line;  /* NULL until it is needed */
    bool has_no_line;        /* of the program's, so that is the launch's */
    bool has_strayed;        /* it has been reported for an invalid address */
    /* For races.c. */
    const char *latest_address;
    access_record latest_load;
    bool precedes_atomic, repeats_value, has_conflict, has_race;
    /* For unwritten.c. */
    value_probe probe;
    unsigned probes_made[2];       /* of written values, and of unwritten ones */
    const char *unwritten_address; /* the first, or NULL */
    bool is_in_shared_memory, uses_values, reads_new_allocation;
} access_site;

/** The times at which a warp's lanes were last ordered. */
typedef struct {
    uint32_t synchronised, in_lockstep;
    uint32_t (*clocks)[WARP_SIZE]; /* for each lane, a vector clock from partial masks; or NULL */
    uint32_t at_barrier;           /* the lanes that came to the latest one */
} warp_order;

/** The same for the running block. */
typedef struct {
    uint32_t number;
    uint32_t began, resumed, barrier, grid_barrier, fence;
    uint32_t latest_acquire, acquire_before_barrier, acquires[MAX_BLOCK_THREADS];
    warp_order warps[MAX_BLOCK_THREADS / WARP_SIZE];
} block_order;

/** What other blocks need to know of one that has begun. */
typedef struct {
    uint3 index;
    uint32_t released;  /* its accesses before this time precede a fence and then a strong store */
    uint32_t signalled; /* the same without the fence */
} block_summary;

/** A stretch of time in which one block ran. */
typedef struct {
    uint32_t began, block;
} block_turn;

/** How an earlier access stands to the present one. */
typedef enum {
    ORDERED,
    IN_LOCKSTEP, /* only the lockstep of their warp orders them */
    UNFENCED,    /* only a flag or a lock does, with no fence */
    SAME_VALUE,  /* nothing does, but the store changed nothing */
    WITHIN_WARP, /* nothing does, and sim has not kept these lanes in lockstep */
    WITHIN_BLOCK,
    ACROSS_BLOCKS,
} relation;

typedef struct {
    access_record earlier, later;
    relation how;
    bool is_in_shared_memory;
} conflict;

/** A store with conflicts, which count only once its value is known. */
typedef struct {
    access_site *site;
    byte_range range;
    const char *target; /* where the value goes: the same, or a lane's stand-in */
    uint64_t hash_before;
    conflict with[PLANES];
    bool repeats_store; /* its bytes had a store that is not ordered with it */
    bool is_first;      /* they are shared memory that its block had not written */
} pending_store;

typedef struct shadow_block shadow_block;

struct checker {
    kernel_launch *launch;
    int64_t allowance, first_allowance; /* the work that is left to it, in accesses */
    uint32_t now, latest_grid_barrier;
    bool is_urgent, is_cut_short, has_deferred_work;
    bool polls, talks_to_host, has_divergence, has_paused;
    HASH_MAP(access_site) sites;
    hash_index span_index;
    LIST(span *) spans;
    shadow_block *shadow_memory;
    LIST(block_summary) blocks;
    LIST(block_turn) turns;
    HASH_MAP(conflict) conflicts;
    LIST(pending_store) pending;
    LIST(access_site *) probing;
    byte_range latest_store;
    unsigned latest_store_rank;
    struct {
        const char *stand_in, *address; /* the first is NULL unless a lane is about to store to it */
        uint64_t hash_before;
    } joint_store;
    LIST(void *) freed; /* heap blocks, which are not used again during the launch */
    pthread_mutex_t turn_lock;
    block_order block;
};

static inline access_site *site_of(const checker *in, access_record access)
{
    return in->sites.items[access % MAX_SITES];
}

static inline unsigned running_rank(void)
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/** The checks stop at the next access. */
static inline void lack_memory(checker *in)
{
    in->allowance = -1;
    in->is_cut_short = true;
}

#endif
