/* The memory that a CUDA kernel may use on sim: each allocation's bounds, its lifetime, and which of its
 * bytes have been written. Without allocations_start the table stays empty. */
#ifndef DEVICE_BACKEND_SIM_ALLOCATIONS_H
#define DEVICE_BACKEND_SIM_ALLOCATIONS_H

#include "base/backends.h"
#include "base/site.h"

/** Guards the table. */
extern mutex allocations_lock;

void allocations_start(void);
void allocations_add(void *start, size_t bytes, memory_kind kind, const ferry_site *site);
/** Nothing happens if it has been removed before. `site` may be NULL. */
void allocations_remove(const void *start, const ferry_site *site);

/** Kernels run later than they are launched, and see the table as it was at such a time. */
uint64_t allocations_now(void) PRIVATE_EXPORT(allocations_now);

/** Whether the table still knows all that was allocated then. */
bool allocations_remember(uint64_t time) PRIVATE_EXPORT(allocations_remember);

bool allocations_have_pinned(void) PRIVATE_EXPORT(allocations_have_pinned);

typedef enum { WRITTEN_NONE, WRITTEN_SOME, WRITTEN_ALL } written_share;

typedef struct {
    const char *start; /* NULL if there is none */
    size_t bytes;
    memory_kind kind;
    const ferry_site *site, *freed_at; /* NULL where that is not known */
    bool is_freed;
    written_share written;
} known_allocation;

/** The one that holds the address at that time. */
known_allocation allocations_find(const void *address, uint64_t time) PRIVATE_EXPORT(allocations_find);

/** For an address that none holds: one that did before that time, or else the nearest. It is slow. */
known_allocation allocations_find_nearest(const void *address, uint64_t time)
    PRIVATE_EXPORT(allocations_find_nearest);

/** Whether a kernel can use an address that no allocation holds, without a signal and without harm to the
 * host's heap. */
bool allocations_is_between(const void *address) PRIVATE_EXPORT(allocations_is_between);

/* Only device memory is known to be unwritten, since the host writes the other kinds unseen. */

void allocations_mark_written(const void *start, size_t bytes) PRIVATE_EXPORT(allocations_mark_written);

/** Something may have written any memory that was allocated until that time. UINT64_MAX also covers all that
 * will be. */
void allocations_assume_written(uint64_t time) PRIVATE_EXPORT(allocations_assume_written);

/** Of bytes inside one allocation. */
written_share allocations_written(const void *start, size_t bytes) PRIVATE_EXPORT(allocations_written);

#endif
