/* Blocks of memory, which views and graphs share, and the order of their use across streams. */
#ifndef DEVICE_CONTEXT_STORAGE_H
#define DEVICE_CONTEXT_STORAGE_H

#include "device/context/context.h"

/** Told of each use of a block by queued work, which it may refuse. */
typedef struct storage_observer {
    ferry_status (*on_use)(struct storage_observer *observer, bool writes);
} storage_observer;

struct storage {
    char *memory;
    size_t bytes;
    memory_kind kind;
    ferry_context *ctx; /* the context on whose stream the block is written and freed */
    int references;
    bool holds_context;        /* false for the context's own temporaries, which would keep it open forever */
    bool is_internal;          /* the profiler's: not counted in any figure or region */
    bool borrowed;             /* the user's memory */
    bool is_pooled;            /* its last release gives it to the context's pool */
    bool is_from_malloc_async; /* sim: cudaFree does not wait for such memory */
    bool is_in_ledger;         /* take_memory recorded its allocation */
    unsigned device_resets;    /* how many there had been when it was allocated */
    /* A graph that uses the block is out of date once `revision` has changed. `revised_by` names the call. */
    unsigned revision;
    const char *revised_by;
    storage_observer *observer; /* the block's mirror, or NULL */
    /* Set by a DLPack export or import. */
    void (*on_last_release)(storage *block);
    const ferry_site *shared_at;               /* the call site of that export or import */
    struct DLManagedTensorVersioned *imported; /* the producer's tensor, whose deleter frees the memory */
    /* Other contexts whose streams have waited for the latest write, and may still be reading. Under
     * device_lock. */
    LIST(ferry_context *) readers;
    bool has_readers;
};

/** The allocation gate: the only code that takes a backend's memory. It keeps the device's figures. */
ferry_status storage_allocate(ferry_site site, storage **out, ferry_context *ctx, memory_kind kind,
                              size_t bytes);
/** The same for memory that the context owns, and that therefore holds no reference to the context. */
ferry_status storage_allocate_temporary(ferry_site site, storage **out, ferry_context *ctx, memory_kind kind,
                                        size_t bytes);
/** The same for the profiler's own memory. */
ferry_status storage_allocate_internal(storage **out, ferry_context *ctx, memory_kind kind, size_t bytes);

/** A block of device memory with at least `bytes`: an idle one of the context's pool, or else a new one. */
ferry_status storage_take_pooled(ferry_site site, storage **out, ferry_context *ctx, size_t bytes);

ferry_status storage_borrow(storage **out, ferry_context *ctx, void *memory, size_t bytes);

storage *storage_retain(storage *block);
/** NULL is allowed. The memory goes back in queue order, after every reader. */
void storage_release(storage *block);

static inline void storage_release_scoped(storage *const *block)
{
    storage_release(*block);
}

/** Order the next work on `ctx`, which reads or writes the block, against its uses on other streams. Only the
 *  block's own context writes it. */
ferry_status storage_order_access(storage *block, ferry_context *ctx, bool writes);

/** For tsearch. Blocks that overlap are equal, so a search for one byte finds the block that holds it. */
int storage_compare_ranges(const void *first, const void *second);

/** The number of the device of sim on which a block holds this address, or -1. */
int storage_sim_device_at(const void *address);

/** Register the region of allocations. Called at start-up. */
void storage_start(void);

#endif
