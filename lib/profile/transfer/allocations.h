/* Recording allocations of device, pinned and managed memory, and which of them have been freed. Each is a
 * ledger entry of KIND_ALLOCATION, which no guard or counter of the program's sees. */
#ifndef PROFILE_TRANSFER_ALLOCATIONS_H
#define PROFILE_TRANSFER_ALLOCATIONS_H

#include "profile/ledger/entry.h"

typedef struct {
    const ferry_site *site;    /* interned */
    const call_stack *callers; /* or NULL */
    ferry_reasons reason;
    const void *address;
    uint64_t bytes;
    bool is_from_pool;       /* of CUDA's: it counts only if more of that memory is in use than ever before */
    uint64_t start_ticks;    /* of the call, which has just ended; 0 if it took no time of a GPU's run */
    uint32_t overhead_ticks; /* that Ferry spent before that */
} allocation_call;

void allocation_record(const allocation_call *made) PRIVATE_EXPORT(allocation_record);
void allocation_note_free(const void *address) PRIVATE_EXPORT(allocation_note_free);

/** For a free that may wait: this thread's waits between the two are part of it. They may nest. */
bool allocation_begin_free(const void *address) PRIVATE_EXPORT(allocation_begin_free);
void allocation_end_free(const bool *was_freeing) PRIVATE_EXPORT(allocation_end_free);

/** The same, until the end of the block. */
#define FREEING(address) FERRY_SCOPED_(allocation_end_free, const bool) = allocation_begin_free(address)

/** Whether this thread is freeing memory. `allocated_by` is then its allocation's row, or 0. */
bool allocation_is_being_freed(row_number *allocated_by);

#endif
