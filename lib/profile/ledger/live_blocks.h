/* The blocks of memory that the program has allocated and not freed, by address. All of it is under
 * ledger_lock. */
#ifndef PROFILE_LEDGER_LIVE_BLOCKS_H
#define PROFILE_LEDGER_LIVE_BLOCKS_H

#include "profile/ledger/entry.h"

typedef struct {
    const void *address;
    uint64_t pool_bytes; /* 0 unless it is from a pool */
    row_number row;      /* of its allocation; 0 if that did not count */
} live_block;

/** Without memory to remember it, a block counts as freed. */
void live_blocks_add(live_block added);

/** Returns the block's row, or 0. */
row_number live_blocks_remove(const void *address);

/** Whether pools would then have more memory in use than ever before. */
bool live_blocks_pass_peak(uint64_t added_pool_bytes);

/** Set facts.unfreed in the process's rows. */
ferry_status live_blocks_count(transfer_rows *rows);

/** The ledger's rows are gone. */
void live_blocks_forget_rows(void);

#endif
